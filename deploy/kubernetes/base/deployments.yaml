# pod.yaml adds what the two have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: postwarden-worker
spec: # No replicas: KEDA sets them, and each apply would undo that.
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      containers:
        - name: postwarden
          args: [run]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: postwarden-learner
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: learner}
  template:
    metadata:
      labels: {app.kubernetes.io/component: learner}
    spec:
      containers:
        - name: postwarden
          args: [hashtags]
