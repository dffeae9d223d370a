# For docker-compose.yml, where a service's name resolves to every one of its replicas.
global:
  scrape_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: postwarden
    dns_sd_configs:
      - {names: [worker, worker-gpu, learner], type: A, port: 9464}
