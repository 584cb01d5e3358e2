# For `promtool test rules`: each alert fires for the version that has the bug,
# and not for its innocent look-alike.
rule_files: [../../deploy/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'badday_duplicate_writes_total{version="bad"}', values: 0x115 1x5}
      - {series: 'badday_duplicate_writes_total{version="new"}', values: _x116 1x4}
      - {series: 'badday_duplicate_writes_total{version="good"}', values: 3x120}
      - {series: 'badday_missed_escalations_total{version="bad"}', values: 0+1x120}
      - {series: 'badday_missed_escalations_total{version="good"}', values: _x116 0x4}
      - {series: 'badday_offending_sessions_total{version="bad",check="calls"}', values: _x116 1x4}
      - {series: 'badday_offending_sessions_total{version="good",check="time"}', values: 0+1x120}
      - {series: 'badday_session_duration_seconds_bucket{version="bad",le="45"}', values: 0+90x120}
      - {series: 'badday_session_duration_seconds_bucket{version="bad",le="60"}', values: 0+100x120}
      - {series: 'badday_session_duration_seconds_bucket{version="bad",le="+Inf"}', values: 0+100x120}
      - {series: 'badday_session_duration_seconds_bucket{version="good",le="45"}', values: 0+96x120}
      - {series: 'badday_session_duration_seconds_bucket{version="good",le="60"}', values: 0+100x120}
      - {series: 'badday_session_duration_seconds_bucket{version="good",le="+Inf"}', values: 0+100x120}
      - {series: 'badday_sessions_total{version="bad",outcome="completed"}', values: 0+4x120}
      - {series: 'badday_sessions_total{version="bad",outcome="unfinished"}', values: 0+6x120}
      - {series: 'badday_sessions_total{version="good",outcome="completed"}', values: 0+4x120}
      - {series: 'badday_sessions_total{version="good",outcome="unseen"}', values: 0+6x120}
      - {series: 'badday_tokens_total{version="bad"}', values: 0+100x90 9300+300x30}
      - {series: 'badday_tokens_total{version="good"}', values: 0+100x90 9150+150x30}
      - {series: badday_unattributed_calls_total, values: 0x115 2x5}
      - {series: badday_late_writes_total, values: 0x115 1x5}
    promql_expr_test:
      - expr: count by (alertname, version) (ALERTS{alertstate="firing"})
        eval_time: 120m
        exp_samples:
          - {labels: '{alertname="BaddayDuplicateWrites",version="bad"}', value: 1}
          - {labels: '{alertname="BaddayDuplicateWrites",version="new"}', value: 1}
          - {labels: '{alertname="BaddayMissedEscalations",version="bad"}', value: 1}
          - {labels: '{alertname="BaddayCallsOverBudget",version="bad"}', value: 1}
          - {labels: '{alertname="BaddaySlowSessions",version="bad"}', value: 1}
          - {labels: '{alertname="BaddayLowCompletion",version="bad"}', value: 1}
          - {labels: '{alertname="BaddayCostDoubled",version="bad"}', value: 1}
          - {labels: '{alertname="BaddayUnattributedCalls"}', value: 1}
          - {labels: '{alertname="BaddayLateWrites"}', value: 1}
