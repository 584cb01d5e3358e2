# One run spread over three pods. The Job succeeds only if the merged verdict is a pass.
apiVersion: v1
kind: ConfigMap
metadata:
  name: badday-scenario
data:
  badday.yaml: |
    name: staging-soak
    agent:
      url: http://my-agent:8080/chat
    load: {concurrency: 120, duration: 1h}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: badday-runs
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
---
# Point the agent's tools at http://badday-tools:9000. A call may land on any
# shard, which passes it to the one that owns its session.
apiVersion: v1
kind: Service
metadata:
  name: badday-tools
spec:
  selector: {app.kubernetes.io/name: badday-shard}
  ports:
    - {name: tools, port: 9000}
---
# Gives each shard the name by which its peers reach it.
apiVersion: v1
kind: Service
metadata:
  name: badday-peers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: badday-shard}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: badday
spec:
  # For another number of shards, change these two and PEERS.
  completions: 3
  parallelism: 3
  completionMode: Indexed
  backoffLimit: 0 # with retries, one lucky run would pass
  activeDeadlineSeconds: 7200 # keep it above the scenario's duration
  template:
    metadata:
      labels: {app.kubernetes.io/name: badday-shard}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9000"}
    spec:
      subdomain: badday-peers
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: shard
          image: badday # built from deploy/Dockerfile
          env:
            - name: PEERS
              value: http://badday-0.badday-peers:9000,http://badday-1.badday-peers:9000,http://badday-2.badday-peers:9000
            - {name: LISTEN, value: "0.0.0.0:9000"}
            - name: RUN # a new folder for each Job
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"}
          command:
            - sh
            - -c
            - |
              shard=$JOB_COMPLETION_INDEX
              shards=$(echo "$PEERS" | awk -F, '{print NF}')
              badday run scenario/badday.yaml --shard "$shard/$shards" --peers "$PEERS" \
                --listen "$LISTEN" --out "runs/$RUN/shard-$shard" &
              trap 'kill $!; wait; exit 3' TERM
              wait $!
              # A shard's own verdict covers only its share. The merge decides.
              case $? in 0 | 1 | 3) ;; *) exit 2 ;; esac
              touch "runs/$RUN/done-$shard" || exit 2
              [ "$shard" = 0 ] || exit 0
              until [ "$(ls "runs/$RUN" | grep -c '^done-')" = "$shards" ]; do sleep 1; done
              exec badday check "runs/$RUN"/shard-* --out "runs/$RUN/merged"
          ports:
            - {name: tools, containerPort: 9000}
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {memory: 1Gi} # and none on CPU: a throttled harness runs late
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scenario, mountPath: /data/scenario}
            - {name: runs, mountPath: /data/runs}
      volumes:
        - name: scenario
          configMap: {name: badday-scenario}
        - name: runs
          persistentVolumeClaim: {claimName: badday-runs}
