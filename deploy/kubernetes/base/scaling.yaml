apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: postwarden-worker
spec:
  scaleTargetRef: {name: postwarden-worker}
  minReplicaCount: 2
  maxReplicaCount: 24 # KEDA also stops at the number of partitions.
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: # Slowly: lag is near zero with just enough replicas as well as with too many.
          stabilizationWindowSeconds: 600
          policies:
            - {type: Pods, value: 1, periodSeconds: 300}
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: POSTWARDEN_BROKERS
        consumerGroupFromEnv: POSTWARDEN_GROUP
        topicFromEnv: POSTWARDEN_INPUT_TOPIC
        lagThreshold: "30000" # For each replica: a second or two of its work.
        offsetResetPolicy: earliest # As the worker does, so that a new group's backlog counts.
        version: 2.1.0 # The oldest protocol that Kafka 4 supports. KEDA's default is older.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: postwarden-worker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # Or an outage of Kafka would block draining a node.
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
