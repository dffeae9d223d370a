# The whole pipeline on one machine. Nothing has a password, so ports are published on loopback only.

x-postwarden: &postwarden
  build: &build
    context: .
    dockerfile: deploy/Dockerfile
  environment:
    POSTWARDEN_BROKERS: kafka:19092
    POSTWARDEN_REDIS_URL: redis://redis:6379
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - from urllib.request import urlopen; urlopen("http://127.0.0.1:9464/readyz"); urlopen("http://127.0.0.1:9464/healthz")
    interval: 10s
    timeout: 5s
    start_period: 5m
  restart: unless-stopped
  stop_grace_period: 35s # A worker takes up to 20 seconds over its last batch, and then leaves the group.
  init: true
  read_only: true
  volumes: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  worker:
    <<: *postwarden
    command: [run]

  worker-gpu:
    <<: *postwarden
    profiles: [gpu]
    build:
      <<: *build
      args: {EXTRAS: gpu}
    command: [run, --device, cuda] # Not auto, which would hide a missing GPU.
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  learner:
    <<: *postwarden
    command: [hashtags]

  kafka:
    image: apache/kafka:4.4.0
    environment:
      CLUSTER_ID: cG9zdHdhcmRlbi1sb2NhbA
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      # A broker tells clients where to find it, and that differs inside and outside the containers.
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_NUM_PARTITIONS: 6 # Or a producer that comes before the workers would make a topic that only one can read.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/19092"] # Kafka's own tools would start a JVM each time.
      interval: 5s
      start_period: 2m
    restart: unless-stopped
    stop_grace_period: 35s

  redis:
    image: redis:8
    command: [redis-server, --appendonly, "yes"]
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 1m
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.16.0
    profiles: [monitoring]
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:13.3.1
    profiles: [monitoring]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/postwarden.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/monitoring/grafana/datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./deploy/monitoring/grafana/provider.yml:/etc/grafana/provisioning/dashboards/postwarden.yml:ro
      - ./deploy/monitoring/dashboard.json:/etc/grafana/dashboards/postwarden.json:ro
    restart: unless-stopped

volumes:
  kafka:
  redis:
  prometheus:
