# Edit this file, or write one like it, and run `kubectl apply -k` on its folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: postwarden
resources: [base]

components:
#  - sasl
#  - private-ca
#  - gpu

images: # Where you pushed them.
  - {name: postwarden, newName: example.com/postwarden, newTag: 0.1.0}
  - {name: postwarden-gpu, newName: example.com/postwarden-gpu, newTag: 0.1.0}

configMapGenerator:
  - name: postwarden
    behavior: merge
    literals:
      - POSTWARDEN_BROKERS=kafka.kafka.svc:9092 # With its namespace, as KEDA connects from another.
