# KEDA reads the coordinator's /metrics itself, so no Prometheus is needed. It runs in another namespace, and so the
# URLs name this one.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: kiln-worker
spec:
  scaleTargetRef: {name: kiln-worker}
  minReplicaCount: 0
  maxReplicaCount: 50
  pollingInterval: 10
  cooldownPeriod: 120
  triggers:
    # A worker for every 100 tasks that are waiting.
    - type: metrics-api
      name: queued
      metadata:
        url: http://kiln-coordinator.kiln.svc:7421/metrics
        format: prometheus
        valueLocation: kiln_queue_depth
        targetValue: "100"
    # The queue is empty while a job's last tasks run. This keeps their workers: one with 4 threads holds 10 leases.
    - type: metrics-api
      name: leased
      metadata:
        url: http://kiln-coordinator.kiln.svc:7421/metrics
        format: prometheus
        valueLocation: kiln_leased_tasks
        targetValue: "10"
