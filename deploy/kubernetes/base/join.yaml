# The worker's join file. The coordinator's pod fills it in, and may touch nothing else in the cluster.
apiVersion: v1
kind: Secret
metadata:
  name: kiln-worker
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kiln-coordinator
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kiln-share-join-file
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [kiln-worker]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kiln-share-join-file
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kiln-share-join-file}
subjects:
  - {kind: ServiceAccount, name: kiln-coordinator}
