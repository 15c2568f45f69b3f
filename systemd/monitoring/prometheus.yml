# The alert rules and the dashboard expect the job to be named mdctrig.
global:
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: mdctrig
    scrape_interval: 5s
    static_configs:
      - targets: ["127.0.0.1:9555"]
