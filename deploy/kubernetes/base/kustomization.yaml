apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kiln
labels:
  - pairs: {app.kubernetes.io/name: kiln}
    includeSelectors: true
resources:
  - namespace.yaml
  - join.yaml
  - coordinator.yaml
  - worker.yaml
  - gateway.yaml
