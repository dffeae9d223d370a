apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: postwarden
spec:
  secretTargetRef:
    - {parameter: username, name: postwarden, key: POSTWARDEN_SASL_USERNAME}
    - {parameter: password, name: postwarden, key: POSTWARDEN_SASL_PASSWORD}
