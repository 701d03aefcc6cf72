apiVersion: v1
kind: Service
metadata:
  name: kiln-coordinator
spec:
  selector: {app.kubernetes.io/component: coordinator}
  ports:
    - {name: farm, port: 7420, targetPort: farm}
    - {name: metrics, port: 7421, targetPort: metrics}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kiln-coordinator
spec:
  # A farm has exactly one coordinator.
  replicas: 1
  serviceName: kiln-coordinator
  selector:
    matchLabels: {app.kubernetes.io/component: coordinator}
  template:
    metadata:
      labels: {app.kubernetes.io/component: coordinator}
      annotations: {kubectl.kubernetes.io/default-container: coordinator}
    spec:
      serviceAccountName: kiln-coordinator
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: coordinator
          image: kiln
          imagePullPolicy: IfNotPresent
          args: [server, --json, "--listen=0.0.0.0:7420", "--http=0.0.0.0:7421", "--advertise=$(ADVERTISE)"]
          env:
            # The address in the join files that are handed out. This one suits `kubectl port-forward`.
            - {name: ADVERTISE, value: "127.0.0.1:7420"}
            # Below the size of the volume.
            - {name: KILN_STORE_GB, value: "90"}
          ports:
            - {name: farm, containerPort: 7420}
            - {name: metrics, containerPort: 7421}
          # Opening a large store takes a while.
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/kiln}
            - {name: temporary, mountPath: /tmp}
        - name: join
          image: kiln
          imagePullPolicy: IfNotPresent
          command: [kiln-share-join-file, "kiln-coordinator:7420", secret, kiln-worker]
          resources:
            requests: {cpu: 10m, memory: 16Mi}
            limits: {cpu: 200m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/kiln, readOnly: true}
            - {name: account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
      volumes:
        - name: temporary
          emptyDir: {}
        # What Kubernetes would mount in every container. Only `join` gets it.
        - name: account
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt}
              - downwardAPI:
                  items:
                    - {path: namespace, fieldRef: {fieldPath: metadata.namespace}}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
