# Gates a 10% canary on live traces; it needs watch.yaml. A pass promotes, a
# fail aborts, and an hour with no verdict pauses the rollout for a person.
#
# In the Rollout, name each pod's version after its template's hash:
#   env:
#     - name: VERSION
#       valueFrom:
#         fieldRef: {fieldPath: "metadata.labels['rollouts-pod-template-hash']"}
#     - {name: OTEL_RESOURCE_ATTRIBUTES, value: "service.version=$(VERSION)"}
# and make the analysis a step. As a background analysis it would not hold the rollout.
#   steps:
#     - setWeight: 10
#     - analysis:
#         templates: [{templateName: badday-watch}]
#         args:
#           - {name: baseline, valueFrom: {podTemplateHashValue: Stable}}
#           - {name: candidate, valueFrom: {podTemplateHashValue: Latest}}
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: badday-watch
spec:
  args:
    - name: baseline
    - name: candidate
    - name: namespace # of the watch; Argo's controller asks from its own
      value: default
    - name: token
      valueFrom:
        secretKeyRef: {name: badday, key: token}
  metrics:
    - name: badday
      interval: 1m
      count: 60
      # Keep this below count: reaching count within the limits is a success.
      inconclusiveLimit: 59
      failureLimit: 0
      consecutiveSuccessLimit: 1
      # With both conditions given, a result that meets neither is inconclusive.
      successCondition: result == "pass"
      failureCondition: result == "fail"
      provider:
        web:
          url: http://badday-watch.{{args.namespace}}:4318/gate?baseline={{args.baseline}}&candidate={{args.candidate}}
          headers:
            - {key: Authorization, value: "Bearer {{args.token}}"}
          jsonPath: "{$.verdict}"
          timeoutSeconds: 30
