# Copy into .gitlab-ci.yml. It runs a merge request beside its target branch
# under the same faults. The job is green on a pass alone: do not allow exit
# code 3 (inconclusive) to fail softly.
badday:
  stage: test
  image: golang:1.26 # or any image with Go and what the scenario's agent.command needs
  timeout: 30m
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - go install github.com/badday/badday/cmd/badday@latest
    - git fetch --depth 1 origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - git worktree add --force --detach .baseline FETCH_HEAD
    - badday canary badday.yaml --baseline .baseline --out runs/badday
  artifacts:
    when: always
    paths: [runs/badday]
    reports:
      junit: runs/badday/junit.xml
