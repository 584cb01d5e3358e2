# badday watch, which argo-web.yaml and flagger.yaml ask. First:
#   kubectl create secret generic badday --from-literal=token="$(openssl rand -hex 24)"
#   kubectl create configmap badday-gate --from-file=badday.yaml
# Then have the agent, or a collector, export to it:
#   OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://badday-watch:4318/v1/traces
#   OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf
#   OTEL_EXPORTER_OTLP_TRACES_HEADERS=Authorization=Bearer%20TOKEN
#   OTEL_RESOURCE_ATTRIBUTES=service.version=VERSION
apiVersion: v1
kind: Service
metadata:
  name: badday-watch
spec:
  selector: {app.kubernetes.io/name: badday-watch}
  ports:
    - {name: http, port: 4318}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: badday-watch
spec:
  serviceName: badday-watch
  replicas: 1 # a second would see half of each trace
  selector:
    matchLabels: {app.kubernetes.io/name: badday-watch}
  template:
    metadata:
      labels: {app.kubernetes.io/name: badday-watch}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: watch
          image: badday # built from deploy/Dockerfile
          args: [watch, --listen, "0.0.0.0:4318", --scenario, scenario/badday.yaml, --out, runs/watch]
          env:
            - name: BADDAY_TOKEN
              valueFrom:
                secretKeyRef: {name: badday, key: token}
          ports:
            - {name: http, containerPort: 4318}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 3Gi}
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
  volumeClaimTemplates:
    - metadata:
        name: runs
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
