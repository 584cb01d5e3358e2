# Runs two deployed versions under the same faults, as a Job. Argo knows only
# success and failure of a Job, so inconclusive aborts the rollout as a fail does.
#
# This is for a staging rollout: both versions must have their tools pointed at
# http://badday-canary:9000. First:
#   kubectl create configmap badday-gate --from-file=badday.yaml
# Then, among the Rollout's steps:
#   - setWeight: 10
#   - analysis:
#       templates: [{templateName: badday-canary}]
#       args:
#         - {name: baseline, value: "http://my-agent-stable:8080/chat"}
#         - {name: candidate, value: "http://my-agent-canary:8080/chat"}
apiVersion: v1
kind: Service
metadata:
  name: badday-canary
spec:
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: badday-canary}
  ports:
    - {name: tools, port: 9000}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: badday-canary
spec:
  args:
    - name: baseline
    - name: candidate
  metrics:
    - name: badday
      provider:
        job:
          spec:
            backoffLimit: 0 # with retries, one lucky run would pass
            activeDeadlineSeconds: 3600
            template:
              metadata:
                labels: {app.kubernetes.io/name: badday-canary}
              spec:
                restartPolicy: Never
                automountServiceAccountToken: false
                securityContext:
                  runAsNonRoot: true
                  fsGroup: 65532
                  seccompProfile: {type: RuntimeDefault}
                containers:
                  - name: canary
                    image: badday # built from deploy/Dockerfile
                    args:
                      - canary
                      - scenario/badday.yaml
                      - --baseline={{args.baseline}}
                      - --candidate={{args.candidate}}
                      - --listen=0.0.0.0:9000
                    ports:
                      - {name: tools, containerPort: 9000}
                    resources:
                      requests: {cpu: "1", memory: 256Mi}
                    securityContext:
                      allowPrivilegeEscalation: false
                      readOnlyRootFilesystem: true
                      capabilities: {drop: [ALL]}
                    volumeMounts:
                      - {name: scenario, mountPath: /data/scenario}
                      - {name: runs, mountPath: /data/runs}
                volumes:
                  - name: scenario
                    configMap: {name: badday-gate}
                  - name: runs
                    emptyDir: {}
