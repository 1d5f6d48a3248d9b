apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: openrig-worker
spec:
  scaleTargetRef:
    name: openrig-worker
  minReplicaCount: 1
  maxReplicaCount: 20
  triggers:
    - type: prometheus
      metadata:
        # A Prometheus that scrapes the coordinators' /metrics.
        serverAddress: http://prometheus.monitoring:9090
        # Every coordinator reports the whole fleet. Tasks that wait for a limit are no demand.
        query: sum(max by (agent) (openrig_demand_tasks))
        # Three quarters of a worker's 32 slots.
        threshold: "24"
        # With no coordinator to ask, keep the workers that there are.
        ignoreNullValues: "false"
