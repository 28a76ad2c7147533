global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: carom
    authorization:
      credentials_file: /secrets/prometheus/token
    static_configs:
      - targets: ["carom:7451"]
