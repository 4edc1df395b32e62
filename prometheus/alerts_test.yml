# promtool test rules prometheus/alerts_test.yml
rule_files: [alerts.yml]

tests:
  - name: a sound server with a short outage and one failed build raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="reelkin", instance="a"}', values: 1x27 0 1 1 }
      - { series: 'up{job="other", instance="b"}', values: 0x30 }
      - { series: 'reelkin_ready{job="reelkin", instance="a"}', values: 1x20 0x10 }
      - { series: 'reelkin_database_up{job="reelkin", instance="a"}', values: 1x29 0 }
      - { series: 'reelkin_requests_total{job="reelkin", instance="a", status="200"}', values: 0+1000x30 }
      - { series: 'reelkin_requests_total{job="reelkin", instance="a", status="404"}', values: 0+100x30 }
      - { series: 'reelkin_requests_total{job="reelkin", instance="a", status="503"}', values: 0+1x30 }
      - { series: 'reelkin_build_failures_in_a_row{job="reelkin", instance="a"}', values: 1x30 }
      - { series: 'reelkin_build_last_success_seconds{job="reelkin", instance="a"}', values: -86400x30 }
      - { series: 'reelkin_model_refusals_total{job="reelkin", instance="a"}', values: 3x30 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 30m, exp_samples: [] }

  - name: each fault raises its alert, and replicas that share their builds raise one
    interval: 1m
    input_series:
      - { series: 'up{job="reelkin", instance="b"}', values: 1x20 0x10 }
      - { series: 'reelkin_ready{job="reelkin", instance="a"}', values: 0x30 }
      - { series: 'reelkin_database_up{job="reelkin", instance="a"}', values: 1x20 0x10 }
      - { series: 'reelkin_requests_total{job="reelkin", instance="a", status="200"}', values: 0+1000x30 }
      - { series: 'reelkin_requests_total{job="reelkin", instance="a", status="503"}', values: 0+50x30 }
      - { series: 'reelkin_build_failures_in_a_row{job="reelkin", instance="a"}', values: 0x10 1x10 2x10 }
      - { series: 'reelkin_build_failures_in_a_row{job="reelkin", instance="c"}', values: 0x10 1x10 2x10 }
      - { series: 'reelkin_build_last_success_seconds{job="reelkin", instance="a"}', values: -172800x30 }
      - { series: 'reelkin_model_refusals_total{job="reelkin", instance="a"}', values: 0x20 1x10 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="ReelkinDown"}', value: 1 }
          - { labels: '{alertname="ReelkinNotReady"}', value: 1 }
          - { labels: '{alertname="ReelkinDatabaseDown"}', value: 1 }
          - { labels: '{alertname="ReelkinServerErrors"}', value: 1 }
          - { labels: '{alertname="ReelkinBuildsFailing"}', value: 1 }
          - { labels: '{alertname="ReelkinBuildsStopped"}', value: 1 }
          - { labels: '{alertname="ReelkinModelRefused"}', value: 1 }
    alert_rule_test:
      - alertname: ReelkinBuildsFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { job: reelkin, severity: warning }
            exp_annotations: { summary: The last 2 builds failed. GET /model gives the cause. }
