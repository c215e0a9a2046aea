# Prometheus rules for bloom-guard. docs/operations.md says what to do about each.
groups:
  - name: bloom-guard
    rules:
      # Set "for" above your longest scan. This also fires for a guard whose key log is broken or cannot be read.
      - alert: BloomGuardOpenTooLong
        expr: bloomguard_rejecting == 0 and ignoring (mode) bloomguard_mode{mode="enforce"} == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Guard {{ $labels.name }} on {{ $labels.instance }} does not work as configured. Read its reason.
      - alert: BloomGuardWrongRejection
        expr: increase(bloomguard_wrong_rejections_total[15m]) > 0
        labels:
          severity: critical
        annotations:
          summary: Guard {{ $labels.name }} on {{ $labels.instance }} lacked the key of a row that exists. Find the writer.
      - alert: BloomGuardCareful
        expr: bloomguard_careful == 1
        for: 1h
        labels:
          severity: info
        annotations:
          summary: Guard {{ $labels.name }} on {{ $labels.instance }} confirms every rejection. Set its sharing to database or log, or trust it again.
      - alert: BloomGuardScanFails
        expr: increase(bloomguard_scan_failures_total[5m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Guard {{ $labels.name }} on {{ $labels.instance }} cannot rebuild its filter. Read its reason.
      # Set the rate to what your database can bear.
      - alert: BloomGuardPassesInDoubt
        expr: sum without (cause) (rate(bloomguard_open_lookups_total{cause!="mode"}[5m])) > 100
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Guard {{ $labels.name }} on {{ $labels.instance }} passes more than 100 keys a second in doubt. See their cause.
