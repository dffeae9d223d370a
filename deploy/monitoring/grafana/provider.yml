# For docker-compose.yml's Grafana.
apiVersion: 1
providers:
  - {name: postwarden, type: file, options: {path: /etc/grafana/dashboards}}
