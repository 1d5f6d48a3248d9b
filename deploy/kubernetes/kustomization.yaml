# Expects a Secret named openrig, with the keys postgres-url, redis-url and token.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - coordinators.yaml
  - workers.yaml
  - autoscaling.yaml
images:
  # Your build of ../Dockerfile.
  - name: openrig
    newName: registry.example.com/openrig
    newTag: "0.1.0"
