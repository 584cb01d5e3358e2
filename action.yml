name: badday
description: Run an agent under faults, and pass only on evidence that it holds.
branding: {icon: cloud-lightning, color: gray-dark}

inputs:
  scenario:
    description: A scenario file, or the name of a built-in one.
    default: badday.yaml
  baseline:
    description: >-
      The version to compare with: a URL, or a folder to start the scenario's
      agent.command in. Without it, the scenario's checks alone decide.
  candidate:
    description: The version to judge, in the same forms. By default the scenario's own agent.
  out:
    description: The folder for the report, which must be new.
    default: runs/badday

outputs:
  verdict:
    description: pass, fail, inconclusive, or error if badday could not run.
    value: ${{ steps.judge.outputs.verdict }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version: 1.26.x
        cache: false
    - name: Build badday
      shell: bash
      run: |
        GOBIN="$RUNNER_TEMP/badday-bin" go install -C "$GITHUB_ACTION_PATH" ./cmd/badday
        echo "$RUNNER_TEMP/badday-bin" >>"$GITHUB_PATH"
    - name: Judge
      id: judge
      shell: bash
      env: # through the environment, so that no input is read as shell
        SCENARIO: ${{ inputs.scenario }}
        BASELINE: ${{ inputs.baseline }}
        CANDIDATE: ${{ inputs.candidate }}
        OUT: ${{ inputs.out }}
      run: |
        args=(run ${CANDIDATE:+"--agent=$CANDIDATE"})
        [ -z "$BASELINE" ] || args=(canary "--baseline=$BASELINE" ${CANDIDATE:+"--candidate=$CANDIDATE"})
        status=0
        badday "${args[@]}" "--out=$OUT" -- "$SCENARIO" || status=$?
        case $status in 0) verdict=pass ;; 1) verdict=fail ;; 3) verdict=inconclusive ;; *) verdict=error ;; esac
        echo "verdict=$verdict" >>"$GITHUB_OUTPUT"
        if [ "$verdict" = error ]; then
          echo "badday could not run. The step's log says why." >>"$GITHUB_STEP_SUMMARY"
        else
          cat "$OUT/summary.md" >>"$GITHUB_STEP_SUMMARY"
        fi
        exit "$status" # inconclusive fails the step too
