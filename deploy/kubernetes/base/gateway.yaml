apiVersion: v1
kind: Service
metadata:
  name: kiln-gateway
spec:
  selector: {app.kubernetes.io/component: gateway}
  ports:
    - {name: https, port: 7443, targetPort: https}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kiln-gateway
spec:
  # Its volume holds its certificate, which add-ons pin, and people's uploads.
  replicas: 1
  serviceName: kiln-gateway
  selector:
    matchLabels: {app.kubernetes.io/component: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/component: gateway}
    spec:
      automountServiceAccountToken: false
      # The pod's first process then reaps what a killed import leaves.
      shareProcessNamespace: true
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gateway
          image: kiln
          imagePullPolicy: IfNotPresent
          # It takes only the farm's address and certificate from the join file.
          args: [dashboard, --json, --no-link, "--listen=0.0.0.0:7443", --farm=/etc/kiln/worker.json]
          env:
            # For each person. All of them, and the imports under way, share the volume.
            - {name: KILN_UPLOAD_GB, value: "5"}
            - {name: KILN_CACHE_GB, value: "10"}
          ports:
            - {name: https, containerPort: 7443}
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          # An import may take two fifths of this memory.
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {cpu: "4", memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: join, mountPath: /etc/kiln, readOnly: true}
            - {name: state, mountPath: /var/lib/kiln}
      volumes:
        - name: join
          secret:
            secretName: kiln-worker
            defaultMode: 0440
            items:
              - {key: worker.json, path: worker.json}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
