# KEDA sets the number of replicas. A worker listens on no port, so it has no probe: its lease is its
# liveness check, and the tasks of one that hangs move to the others.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: openrig-worker
spec:
  selector:
    matchLabels: {app: openrig-worker}
  template:
    metadata:
      labels: {app: openrig-worker}
    spec:
      # SIGTERM drains. Steps that outlast this resume on another worker, from their checkpoints.
      terminationGracePeriodSeconds: 600
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: openrig
          args: [worker, --processes, "2", --concurrency, "16"]
          env:
            - name: OPENRIG_REDIS_URL
              valueFrom:
                secretKeyRef: {name: openrig, key: redis-url}
          # The keys that agents read.
          envFrom:
            - secretRef: {name: openrig-agents, optional: true}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
