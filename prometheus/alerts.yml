# Alert rules for Reelkin. List this file under `rule_files`, and name the scrape job `reelkin`.
groups:
  - name: reelkin
    rules:
      - alert: ReelkinDown
        expr: up{job="reelkin"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer, or refuses the scrape's key."

      - alert: ReelkinNotReady
        expr: reelkin_ready == 0
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} serves no model. /readyz says why."

      - alert: ReelkinDatabaseDown
        expr: reelkin_database_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} can't use its database, so it refuses writes."

      - alert: ReelkinServerErrors
        expr: |
          sum by (job, instance) (rate(reelkin_requests_total{status=~"5.."}[5m]))
            / sum by (job, instance) (rate(reelkin_requests_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} fails over 1% of its requests."

      - alert: ReelkinBuildsFailing
        expr: max by (job) (reelkin_build_failures_in_a_row) >= 2
        labels: { severity: warning }
        annotations:
          summary: "The last {{ $value }} builds failed. GET /model gives the cause."

      # Two days suits a build that runs at least daily.
      - alert: ReelkinBuildsStopped
        expr: time() - max by (job) (reelkin_build_last_success_seconds) > 2 * 86400
        labels: { severity: warning }
        annotations:
          summary: No build has succeeded for two days.

      - alert: ReelkinModelRefused
        expr: increase(reelkin_model_refusals_total[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} refused a new model. Its log says why."
