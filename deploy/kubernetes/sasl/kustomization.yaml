# SASL over TLS, for the pods and for KEDA, which makes its own connection and has its own names for these.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [authentication.yaml]

configMapGenerator:
  - name: postwarden
    behavior: merge
    literals:
      - POSTWARDEN_SECURITY_PROTOCOL=SASL_SSL
      - POSTWARDEN_SASL_MECHANISM=SCRAM-SHA-512

patches:
  - target: {kind: ScaledObject}
    patch: |
      - {op: add, path: /spec/triggers/0/metadata/tls, value: enable}
      - {op: add, path: /spec/triggers/0/metadata/sasl, value: scram_sha512} # Or scram_sha256; PLAIN is plaintext.
      - {op: add, path: /spec/triggers/0/authenticationRef, value: {name: postwarden}}
