# Run with: promtool test rules monitoring/alerts-test.yml
# In each case only the guard "bad" may raise the alert.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: 'bloomguard_rejecting{name="bad", instance="a"}'
        values: 0x30
      - series: 'bloomguard_mode{name="bad", instance="a", mode="enforce"}'
        values: 1x30
      - series: 'bloomguard_rejecting{name="shadowed", instance="a"}'
        values: 0x30
      - series: 'bloomguard_mode{name="shadowed", instance="a", mode="enforce"}'
        values: 0x30
      - series: 'bloomguard_mode{name="shadowed", instance="a", mode="shadow"}'
        values: 1x30
      - series: 'bloomguard_rejecting{name="warming-up", instance="a"}'
        values: 0x5 1x25
      - series: 'bloomguard_mode{name="warming-up", instance="a", mode="enforce"}'
        values: 1x30
    alert_rule_test:
      - {alertname: BloomGuardOpenTooLong, eval_time: 9m, exp_alerts: []}
      - alertname: BloomGuardOpenTooLong
        eval_time: 11m
        exp_alerts:
          - exp_labels: {name: bad, instance: a, severity: warning}
            exp_annotations:
              summary: Guard bad on a does not work as configured. Read its reason.
  - interval: 1m
    input_series:
      - series: 'bloomguard_wrong_rejections_total{name="bad", instance="a"}'
        values: 0x4 1x30
      - series: 'bloomguard_wrong_rejections_total{name="long-ago", instance="a"}'
        values: 3x35
    alert_rule_test:
      - {alertname: BloomGuardWrongRejection, eval_time: 25m, exp_alerts: []}
      - alertname: BloomGuardWrongRejection
        eval_time: 6m
        exp_alerts:
          - exp_labels: {name: bad, instance: a, severity: critical}
            exp_annotations:
              summary: Guard bad on a lacked the key of a row that exists. Find the writer.
  - interval: 1m
    input_series:
      - series: 'bloomguard_careful{name="bad", instance="a"}'
        values: 1x70
      - series: 'bloomguard_careful{name="trusted-again", instance="a"}'
        values: 1x30 0x40
    alert_rule_test:
      - {alertname: BloomGuardCareful, eval_time: 59m, exp_alerts: []}
      - alertname: BloomGuardCareful
        eval_time: 61m
        exp_alerts:
          - exp_labels: {name: bad, instance: a, severity: info}
            exp_annotations:
              summary: Guard bad on a confirms every rejection. Set its sharing to database or log, or trust it again.
  - interval: 1m
    input_series:
      - series: 'bloomguard_scan_failures_total{name="bad", instance="a"}'
        values: 0+1x30
      - series: 'bloomguard_scan_failures_total{name="failed-once", instance="a"}'
        values: 0 1x30
    alert_rule_test:
      - {alertname: BloomGuardScanFails, eval_time: 10m, exp_alerts: []}
      - alertname: BloomGuardScanFails
        eval_time: 20m
        exp_alerts:
          - exp_labels: {name: bad, instance: a, severity: warning}
            exp_annotations:
              summary: Guard bad on a cannot rebuild its filter. Read its reason.
  - interval: 1m
    input_series:
      - series: 'bloomguard_open_lookups_total{name="bad", instance="a", cause="transaction"}'
        values: 0+4000x30
      - series: 'bloomguard_open_lookups_total{name="bad", instance="a", cause="key"}'
        values: 0+4000x30
      - series: 'bloomguard_open_lookups_total{name="switched-off", instance="a", cause="mode"}'
        values: 0+90000x30
      - series: 'bloomguard_open_lookups_total{name="quiet", instance="a", cause="key"}'
        values: 0+600x30
    alert_rule_test:
      - {alertname: BloomGuardPassesInDoubt, eval_time: 9m, exp_alerts: []}
      - alertname: BloomGuardPassesInDoubt
        eval_time: 20m
        exp_alerts:
          - exp_labels: {name: bad, instance: a, severity: warning}
            exp_annotations:
              summary: Guard bad on a passes more than 100 keys a second in doubt. See their cause.
