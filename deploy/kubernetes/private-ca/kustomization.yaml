# Trusts ca.crt in the Secret postwarden-tls for Kafka. List it after sasl.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

configMapGenerator:
  - name: postwarden
    behavior: merge
    literals:
      - POSTWARDEN_SSL_CA_FILE=/etc/postwarden/tls/ca.crt

patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: tls, secret: {secretName: postwarden-tls}}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: tls, mountPath: /etc/postwarden/tls, readOnly: true}
  - target: {kind: TriggerAuthentication}
    patch: |
      - {op: add, path: /spec/secretTargetRef/-, value: {parameter: ca, name: postwarden-tls, key: ca.crt}}
