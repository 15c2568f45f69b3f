# operations.md says what to do about each alert. "critical" means that events are lost or are not being
# judged.
groups:
  - name: mdctrig
    rules:
      - alert: MdctrigDown
        expr: up{job="mdctrig"} == 0 or absent(up{job="mdctrig"})
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: '{{ or $labels.instance "The job mdctrig" }} does not answer'

      - alert: MdctrigStalled
        expr: >
          min_over_time(mdctrig_pending_events[1m]) > 0
          and ignoring (link) rate(mdctrig_link_events_total{link="output"}[1m]) == 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} holds events and has delivered none for a minute"

      # `increase` misses what a daemon counted before its first scrape. The other two clauses catch that, for
      # a new target and for a restarted daemon.
      - alert: MdctrigFramesMissing
        expr: >
          increase(mdctrig_missing_frames_total[5m]) > 0
          or (mdctrig_missing_frames_total > 0 unless mdctrig_missing_frames_total offset 5m)
          or (mdctrig_missing_frames_total > 0 and on (job, instance) changes(mdctrig_start_time_seconds[5m]) > 0)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} misses frames on its plain input"

      - alert: MdctrigFramesRejected
        expr: >
          increase(mdctrig_rejected_frames_total[5m]) > 0
          or (mdctrig_rejected_frames_total > 0 unless mdctrig_rejected_frames_total offset 5m)
          or (mdctrig_rejected_frames_total > 0 and on (job, instance) changes(mdctrig_start_time_seconds[5m]) > 0)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} rejects frames: {{ $labels.reason }}"

      - alert: MdctrigKeepsNothing
        expr: rate(mdctrig_kept_hits_total[2m]) / rate(mdctrig_hits_total[2m]) < 0.01
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps under 1% of hits"

      # The limits are lower for one superlayer than for all, since the innermost lose more in any case.
      - alert: MdctrigLosingTracks
        expr: >
          mdctrig_watch_retention_ratio{superlayer="all"} + 3 * mdctrig_watch_retention_error_ratio < 0.97
          or mdctrig_watch_retention_ratio + 3 * mdctrig_watch_retention_error_ratio < 0.85
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} loses the hits of tracks, in superlayer: {{ $labels.superlayer }}"

      - alert: MdctrigAcceptanceCollapsed
        expr: >
          (1 - rate(mdctrig_rejected_events_total[2m]) / rate(mdctrig_events_total[2m]))
          < 0.5 * (1 - rate(mdctrig_rejected_events_total[1h] offset 2m) / rate(mdctrig_events_total[1h] offset 2m))
          or (increase(mdctrig_events_total[5m]) > 1e4 and increase(mdctrig_rejected_events_total[5m]) >= increase(mdctrig_events_total[5m]))
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} accepts under half of its usual share of the events, or none"

      - alert: MdctrigTracksCollapsed
        expr: >
          rate(mdctrig_tracks_total[2m]) / rate(mdctrig_events_total[2m])
          < 0.5 * rate(mdctrig_tracks_total[1h] offset 2m) / rate(mdctrig_events_total[1h] offset 2m)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} finds under half of its usual number of tracks in an event"

      - alert: MdctrigOutOfTrainedRange
        expr: rate(mdctrig_out_of_range_events_total[2m]) / rate(mdctrig_range_checked_events_total[2m]) > 0.5
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} gets tdc or adc far from what its library was trained on"

      - alert: MdctrigColumnMissing
        expr: >
          increase(mdctrig_unjudged_events_total{reason="missing_column"}[5m]) > 0
          or (mdctrig_unjudged_events_total{reason="missing_column"} > 0 unless mdctrig_unjudged_events_total offset 5m)
          or (mdctrig_unjudged_events_total{reason="missing_column"} > 0
            and on (job, instance) changes(mdctrig_start_time_seconds[5m]) > 0)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} gets events without a column that its library needs"

      - alert: MdctrigTimeWindowUnused
        expr: increase(mdctrig_untimed_events_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has a time window, and gets events without tdc"

      - alert: MdctrigKeepsTooMuch
        expr: rate(mdctrig_kept_hits_total[2m]) / rate(mdctrig_hits_total[2m]) > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps over 80% of hits"

      - alert: MdctrigSuperlayerSilent
        expr: >
          increase(mdctrig_occupancy_hits_total[5m]) == 0
          and increase(mdctrig_occupancy_wires_total[5m]) > 1e5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} gets no hits from superlayer {{ $labels.superlayer }}"

      - alert: MdctrigUnjudgedEvents
        expr: increase(mdctrig_unjudged_events_total{reason="unknown_wire"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} gets hits on wires that the chamber lacks"

      - alert: MdctrigBackPressure
        expr: rate(mdctrig_backpressure_seconds_total[1m]) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} slows its producers {{ $value | humanizePercentage }} of the time"

      - alert: MdctrigLatencyHigh
        expr: rate(mdctrig_late_events_total[2m]) / rate(mdctrig_events_total[2m]) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} takes more than 5 ms past the batch deadline over 1% of events"

      - alert: MdctrigRestarting
        expr: changes(mdctrig_start_time_seconds[15m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has restarted {{ $value }} times in 15 minutes"

      - alert: MdctrigPeersLost
        expr: increase(mdctrig_link_lost_peers_total[10m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps losing peers on its {{ $labels.link }}"

      - alert: MdctrigPeersRefused
        expr: increase(mdctrig_link_refused_peers_total[1m]) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refuses a peer on its {{ $labels.link }}"

      - alert: MdctrigReloadFailed
        expr: mdctrig_last_reload_successful == 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not load its files, and would not survive a restart"

      - alert: MdctrigLibrariesDiffer
        expr: count by (job) (count by (job, hash) (mdctrig_library_info)) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The farm decides by {{ $value }} different libraries or conditions"

      - alert: MdctrigDecisionNotStored
        expr: mdctrig_decision_stored == 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not keep a copy of the library and conditions that it decides by"

      - alert: MdctrigLogNotRead
        expr: increase(mdctrig_dropped_log_lines_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} drops lines of its log, which nothing is reading"
