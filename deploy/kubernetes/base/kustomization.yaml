apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployments.yaml, scaling.yaml]

patches:
  - path: pod.yaml
    target: {kind: Deployment}

labels:
  - pairs: {app.kubernetes.io/name: postwarden}
    includeSelectors: true

configMapGenerator:
  - name: postwarden
    literals: # The defaults, spelt out for KEDA to read.
      - POSTWARDEN_INPUT_TOPIC=posts
      - POSTWARDEN_GROUP=postwarden
