apiVersion: apps/v1
kind: Deployment
metadata:
  name: kiln-worker
spec:
  # With no `replicas` here, applying this again leaves the number that `kubectl scale` or KEDA chose.
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  # A coordinator refuses workers of another version, so there is no use in keeping old ones during an upgrade.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 100%}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # When evicted, a worker finishes the tasks that have begun and gives back the rest.
      terminationGracePeriodSeconds: 300
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: kiln
          imagePullPolicy: IfNotPresent
          args: [worker, --json, --farm=/etc/kiln/worker.json]
          env:
            # Below the size of the cache's volume.
            - {name: KILN_CACHE_GB, value: "16"}
          # Not a liveness probe: a worker that is cut off holds results, which a restart would lose.
          readinessProbe:
            exec:
              command: [kiln-is-connected, "7420"]
            timeoutSeconds: 5
          # A worker takes its threads and its memory budget from these limits.
          resources:
            requests: {cpu: "4", memory: 8Gi}
            limits: {cpu: "4", memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: join, mountPath: /etc/kiln, readOnly: true}
            - {name: cache, mountPath: /var/lib/kiln}
      volumes:
        # Naming the key holds the pod back until the coordinator has written it.
        - name: join
          secret:
            secretName: kiln-worker
            defaultMode: 0440
            items:
              - {key: worker.json, path: worker.json}
        - name: cache
          emptyDir: {sizeLimit: 20Gi}
