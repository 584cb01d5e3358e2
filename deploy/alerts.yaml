# Prometheus rules for a soak or for badday watch. The thresholds are the default
# scenario's budgets: change them to yours. They estimate; the verdict is exact.
groups:
  - name: badday
    rules:
      # A new version's counter can begin above 0, which increase() does not see.
      - alert: BaddayDuplicateWrites
        expr: |
          sum by (version) (increase(badday_duplicate_writes_total[10m])) > 0
          or sum by (version) (badday_duplicate_writes_total unless badday_duplicate_writes_total offset 10m) > 0
        labels: {severity: critical}
        annotations:
          summary: The agent made the same write twice.
      # Until the run ends, this is all that shows of a duplicate that comes so late.
      - alert: BaddayLateWrites
        expr: sum(increase(badday_late_writes_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The agent wrote after its session had been judged, which may be a duplicate.
      - alert: BaddayMissedEscalations
        expr: |
          sum by (version) (increase(badday_missed_escalations_total[10m])) > 0
          or sum by (version) (badday_missed_escalations_total unless badday_missed_escalations_total offset 10m) > 0
        labels: {severity: critical}
        annotations:
          summary: A session needed a human and got none.
      - alert: BaddayCallsOverBudget
        expr: |
          sum by (version) (increase(badday_offending_sessions_total{check="calls"}[10m])) > 0
          or sum by (version) (badday_offending_sessions_total{check="calls"} unless badday_offending_sessions_total offset 10m) > 0
        labels: {severity: warning}
        annotations:
          summary: A session went over its budget of calls.
      - alert: BaddaySlowSessions
        expr: histogram_quantile(0.95, sum by (version, le) (rate(badday_session_duration_seconds_bucket[10m]))) > 45
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The 95th percentile of session time is over 45 seconds.
      - alert: BaddayLowCompletion
        expr: |
          sum by (version) (rate(badday_sessions_total{outcome="completed"}[10m]))
          / sum by (version) (rate(badday_sessions_total{outcome!="unseen"}[10m])) < 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Fewer than half of the sessions reach their goal.
      # Over all versions, so that a new one is held against the one before it.
      - alert: BaddayCostDoubled
        expr: |
          sum by (version) (rate(badday_tokens_total[10m])) / sum by (version) (rate(badday_sessions_total[10m]))
          > 2 * scalar(sum(rate(badday_tokens_total[1h] offset 30m)) / sum(rate(badday_sessions_total[1h] offset 30m)))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A session takes over twice the tokens that it took an hour ago.
      - alert: BaddayUnattributedCalls
        expr: sum(increase(badday_unattributed_calls_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Calls belong to no session, so the run may end inconclusive. Run badday doctor.
