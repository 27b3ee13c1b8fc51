# Prometheus alert rules for rowtap. Name this file under `rule_files`, and scrape the admin address as the job `rowtap`.
groups:
  - name: rowtap
    rules:
      - alert: RowtapDown
        expr: up{job="rowtap"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "rowtap at {{ $labels.instance }} does not answer"
          description: "Start it before the server purges its binlogs."

      - alert: RowtapSourceNotReading
        expr: rowtap_source_state{state="running"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The source {{ $labels.source }} takes in no changes"
          description: "rowtap status gives the cause and the remedy."

      - alert: RowtapPipeStopped
        expr: rowtap_pipe_state{state="stopped"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The pipe {{ $labels.pipe }} has stopped"
          description: "It waits for a command; rowtap status says which."

      # Summed, so that a pipe which alternates between the two states counts throughout.
      - alert: RowtapPipeFailing
        expr: sum without (state) (rowtap_pipe_state{state=~"starting|retrying"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The pipe {{ $labels.pipe }} keeps trying without success"
          description: "rowtap status gives the cause. It goes on by itself once that is mended."

      - alert: RowtapSourceLagging
        expr: rowtap_source_lag_seconds > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The source {{ $labels.source }} is {{ $value | humanizeDuration }} behind"
          description: "Check the network to the server, and the disk of the relay log."

      - alert: RowtapPipeLagging
        expr: rowtap_pipe_lag_seconds > 300 and ignoring (state) rowtap_pipe_state{state="running"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The pipe {{ $labels.pipe }} is {{ $value | humanizeDuration }} behind"
          description: "Unless its source lags too, its sink is slower than the server."

      - alert: RowtapRelayNearlyFull
        expr: rowtap_source_relay_bytes / rowtap_source_relay_max_bytes > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The relay log of {{ $labels.source }} is at {{ $value | humanizePercentage }} of its cap"
          description: "At the cap all its pipes wait. Get the slowest going, or raise relay_max_size."

      - alert: RowtapSourceNearPurge
        expr: rowtap_source_purge_seconds < rowtap_source_binlog_expiry_seconds / 4
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The server may purge what {{ $labels.source }} still needs in {{ $value | humanizeDuration }}"
          description: "Get the source going, or raise the server's binlog expiry."

      # Other pipes read the relay log, which a purge does not touch.
      - alert: RowtapPipeNearPurge
        expr: rowtap_pipe_purge_seconds < 6 * 3600 and rowtap_pipe_catching_up == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The server may purge what {{ $labels.pipe }} still needs in {{ $value | humanizeDuration }}"
          description: "Raise the server's binlog expiry until the pipe has caught up."

      - alert: RowtapDeadLetters
        expr: increase(rowtap_pipe_dead_letters_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The sink of {{ $labels.pipe }} has refused changes"
          description: "They are in the pipe's dead_letter file, each with its reason."

      - alert: RowtapReloadRefused
        expr: rowtap_reload_refused == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "rowtap at {{ $labels.instance }} has refused its new configuration"
          description: "It runs with the old one, and may fail at its next start. rowtap status says why."

      - alert: RowtapClusterDisconnected
        expr: rowtap_cluster_connected == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "rowtap at {{ $labels.instance }} is out of touch with ZooKeeper"
          description: "This node can't lead until it is back."

      - alert: RowtapNoLeader
        expr: max without (instance) (rowtap_source_leader) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No node leads the source {{ $labels.source }}"
          description: "Its pipes deliver nothing. Check ZooKeeper, and rowtap status on each node."
