# Keeps the farm's blobs in a bucket. Make the Secret kiln-bucket first, as docs/deployment.md shows. Only the
# coordinator's container is given it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kiln
resources:
  - ../base
patches:
  - path: coordinator.yaml
