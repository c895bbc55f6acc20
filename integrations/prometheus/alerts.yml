# Example alerts, for a scrape job named "redcause". The manual's page on operating says what to do about each.
groups:
  - name: redcause
    rules:
      - alert: RedcauseDown
        expr: up{job="redcause"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "redcause on {{ $labels.instance }} does not answer."
      - alert: RedcauseCannotWrite
        expr: redcause_store_writable == 0 or increase(redcause_failed_writes_total[5m]) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "redcause on {{ $labels.instance }} refuses events, since its store takes no writes."
      - alert: RedcauseBehind
        expr: redcause_writer_lag_seconds > 30 or redcause_follower_lag_seconds > 30
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "redcause on {{ $labels.instance }} is {{ $value | humanizeDuration }} behind."
      - alert: RedcauseDiskFilling
        expr: redcause_disk_free_bytes < 2^30 or predict_linear(redcause_disk_free_bytes[6h], 86400) < 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "The disk of redcause on {{ $labels.instance }} is nearly full, or will be within a day."
      - alert: RedcauseOverItsLimit
        expr: redcause_store_bytes + redcause_store_wal_bytes > 1.1 * redcause_store_limit_bytes
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "Pruning cannot keep the store on {{ $labels.instance }} within max_mb."
      - alert: RedcauseRefusing
        expr: increase(redcause_refusals_total{status!="404"}[15m]) > 20
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "redcause on {{ $labels.instance }} keeps refusing requests with status {{ $labels.status }}."
      - alert: RedcauseSilent
        expr: increase(redcause_log_bytes_total[3d]) == 0
        for: 1d
        labels: { severity: warning }
        annotations:
          summary: "redcause on {{ $labels.instance }} has had no log for days."
      - alert: RedcauseLinkDown
        expr: redcause_fleet_link_up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "redcause on {{ $labels.instance }} is cut off from its fleet."
      - alert: RedcauseMissedFacts
        expr: redcause_fleet_gaps > 0
        labels: { severity: critical }
        annotations:
          summary: "The stream dropped facts that the hub {{ $labels.instance }} never saw."
