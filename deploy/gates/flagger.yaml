# Gates a 10% canary on live traces; it needs watch.yaml. A pass promotes, a
# fail rolls back, and anything else holds the canary at 10%.
#
# Set the two versions for each release, to what the pods report as
# service.version. Flagger's webhooks send no headers, so the token goes in the
# metadata: fill it in at deploy time, as with Flux's postBuild.substituteFrom.
apiVersion: flagger.app/v1beta1
kind: Canary
metadata:
  name: my-agent
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: my-agent}
  service:
    port: 8080
  analysis:
    interval: 1m
    threshold: 5
    stepWeight: 10
    maxWeight: 10
    webhooks:
      - name: badday-promote
        type: confirm-promotion # waits on anything but 200
        url: http://badday-watch.default:4318/flagger
        timeout: 30s
        metadata:
          baseline: "${BASELINE_VERSION}"
          candidate: "${CANDIDATE_VERSION}"
          token: "${BADDAY_TOKEN}"
      - name: badday-rollback
        type: rollback # rolls back on 200
        url: http://badday-watch.default:4318/flagger/rollback
        timeout: 30s
        metadata:
          baseline: "${BASELINE_VERSION}"
          candidate: "${CANDIDATE_VERSION}"
          token: "${BADDAY_TOKEN}"
