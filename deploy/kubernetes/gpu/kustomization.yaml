# Gives each worker a GPU. The learner has no use for one.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: postwarden-worker
      spec:
        strategy:
          rollingUpdate: {maxSurge: 0, maxUnavailable: 1} # A rollout then needs no spare GPU.
        template:
          spec:
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: postwarden
                image: postwarden-gpu
                args: [run, --device, cuda]
                resources:
                  requests: {memory: 3Gi}
                  limits: {memory: 6Gi, nvidia.com/gpu: 1}
