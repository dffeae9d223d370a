# These name no scrape job. Sums are by namespace, to keep two installations apart; without that label they are totals.
groups:
  - name: postwarden
    rules:
      - alert: PostwardenNoWorker
        expr: absent(postwarden_assigned_partitions > 0)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No worker holds a partition, so no post is labelled. Read the last line that one logged.

      - alert: PostwardenStalled
        # Over a window, so that the gap when a liveness probe restarts the worker doesn't clear it.
        expr: |
          sum without (partition) (min_over_time(postwarden_lag_records[3m])) > 0
          and increase(postwarden_records_total[3m]) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has posts waiting, and finishes none. Its /healthz and its log say why."

      - alert: PostwardenKafkaDown
        # The learner shows this gauge too, always at 0, but has no model.
        expr: postwarden_kafka_up == 0 and ignoring (model, device) postwarden_model_info
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} can't fetch, send or commit. Check the brokers and the output topics."

      - alert: PostwardenLagGrowing
        # A worker between tries still shows the partitions that it last held, so each is counted once.
        expr: |
          sum by (namespace) (max by (namespace, partition) (postwarden_lag_records)) > 100000
          and deriv(sum by (namespace) (max by (namespace, partition) (postwarden_lag_records))[10m:1m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} posts wait, and the number grows. Add replicas, and partitions for them."

      - alert: PostwardenPostsExpired
        # The second half is for a worker that finds them as it starts, before its first scrape.
        expr: |
          increase(postwarden_expired_records_total[1h]) > 0
          or (postwarden_expired_records_total > 0 unless postwarden_expired_records_total offset 1h)
        labels: {severity: critical}
        annotations:
          summary: Kafka deleted posts before they were labelled. Keep the input topic's records for longer.

      - alert: PostwardenDeadLetters
        expr: |
          sum by (namespace) (rate(postwarden_dead_letters_total[5m]))
          / sum by (namespace) (rate(postwarden_records_total[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of records become dead letters. Their codes say what is wrong."

      - alert: PostwardenRedisDown
        # The gauge is also 0 in a worker that has no Redis to ask.
        expr: postwarden_redis_up == 0 and increase(postwarden_redis_failures_total[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} gets no answer from Redis. Posts are labelled without fresh hashtag vectors."

      - alert: PostwardenLearnerIdle
        expr: |
          sum by (namespace) (rate(postwarden_redis_lookups_total[5m])) > 0
          unless sum by (namespace) (rate(postwarden_learner_records_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Workers look up hashtags, but no learner reads the posts. The vectors are growing stale.

      - alert: PostwardenScoreDrift
        # 0.4 is a factor of 1.5. A ratio, as the rare attributes' means are too small for a fixed difference.
        expr: |
          abs(ln(
            sum by (namespace, score) (rate(postwarden_score_sum[1h]))
            / sum by (namespace, score) (rate(postwarden_score_count[1h]))
            / sum by (namespace, score) (rate(postwarden_score_sum[1d] offset 1h))
            * sum by (namespace, score) (rate(postwarden_score_count[1d] offset 1h))
          )) > 0.4
          and sum by (namespace, score) (increase(postwarden_score_count[1h])) > 1000
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The mean {{ $labels.score }} score has moved from the day before's. Look for a raid, a new source or a new model.
