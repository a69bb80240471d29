{{- with .Values.metrics.rules }}
{{- if .enabled }}
{{- $resource := "resource_namespace, resource_kind, resource_name" }}
{{- $it := "{{ $labels.resource_kind }} {{ $labels.resource_namespace }}/{{ $labels.resource_name }}" }}
{{- $noModel := "AuditFailed|NoFairModel|NoUsefulModel" }}
{{- $ready := printf `fairautoml_operator_ready{operator_namespace=%q}` $.Release.Namespace }}
{{- /* increase() would miss what a series has at its first scrape, which for a short job is everything. */}}
{{- $week := `sum by (RESOURCE) (max by (RESOURCE, activity) (max_over_time(SPEND[7d])) - (max by (RESOURCE, activity) (max_over_time(SPEND[1h] offset 7d)) or 0 * max by (RESOURCE, activity) (max_over_time(SPEND[7d]))))` | replace "RESOURCE" $resource }}
{{- $wasted := replace "SPEND" `fairautoml_spend_seconds_total{activity="wasted_mitigation"}` $week }}
{{- $mitigation := replace "SPEND" `fairautoml_spend_seconds_total{activity=~".+_mitigation"}` $week }}
{{- $alerts := list
  (dict "name" "RetrainingStale" "severity" "warning"
    "expr" (printf `time() - max by (%s) (last_over_time(fairautoml_retraining_due_timestamp_seconds[5m])) > %d` $resource (int64 .staleAfterSeconds))
    "summary" "%s has had no success since a run was due.")
  (dict "name" "AuditFailed" "severity" "warning" "by" ", reason"
    "expr" (printf `max by (%s, reason) (last_over_time(fairautoml_jobs{reason=~%q}[5m])) == 1` $resource $noModel)
    "summary" "No model of the last run of %s passed ({{ $labels.reason }}).")
  (dict "name" "ModelInUseFails" "severity" "critical" "by" ", alias, version"
    "expr" (printf `max by (%s, alias, version) (last_over_time(fairautoml_holder_passes{replaced="false"}[5m])) == 0` $resource)
    "summary" "Version {{ $labels.version }}, which is @{{ $labels.alias }}, fails on the latest data of %s.")
  (dict "name" "MitigationMostlyWasted" "severity" "info"
    "expr" (printf `(%s > %d) / %s > %v and on (%s) last_over_time(fairautoml_spend_seconds_total[5m])` $wasted (int64 .wastedSeconds) $mitigation .wastedShare $resource)
    "summary" "%s wasted most of the week's mitigation time.")
  (dict "name" "RunFailed" "severity" "warning" "by" ", reason"
    "expr" (printf `max by (%s, reason) (last_over_time(fairautoml_jobs{phase="Failed", reason!~%q}[5m])) == 1` $resource $noModel)
    "summary" "The last run of %s ended as {{ $labels.reason }}.")
  (dict "name" "CannotStart" "severity" "warning" "for" (printf "%ds" (int64 (dig "cannotStartSeconds" 900 .)))
    "expr" (printf `max by (%s) (fairautoml_cannot_start) == 1` $resource)
    "summary" "%s cannot start a trainer; its status says why.")
  (dict "name" "DataStopped" "severity" "warning"
    "expr" (printf `max by (%s) (last_over_time(fairautoml_data_unchanged_seconds[5m])) > %d` $resource (int64 (dig "unchangedDataSeconds" 3024000 .)))
    "summary" "The runs of %s keep finding the same data.")
  (dict "name" "Breached" "severity" "critical"
    "expr" (printf `max by (%s) (last_over_time(fairautoml_release_breached[5m])) == 1` $resource)
    "summary" "The decisions that are served under %s are outside their fairness limits.")
  (dict "name" "TrafficStopped" "severity" "warning"
    "expr" (printf `max by (%s) (last_over_time(fairautoml_release_traffic_stopped[5m])) == 1` $resource)
    "summary" "No new traffic reaches the monitor of %s.")
  (dict "name" "TrafficNotCovered" "severity" "warning"
    "expr" (printf `max by (%s) (last_over_time(fairautoml_release_uncovered[5m])) > %v` $resource (dig "uncoveredShare" 0.2 .))
    "summary" "Much of the latest traffic of %s has no groups to compare, so no constraint covers it.")
  (dict "name" "ReleaseFailed" "severity" "warning" "by" ", reason"
    "expr" (printf `max by (%s, reason) (last_over_time(fairautoml_releases{phase="Failed", reason!="Breached"}[5m])) == 1` $resource)
    "summary" "The last pass of %s ended as {{ $labels.reason }}.")
  (dict "name" "ReleaseStale" "severity" "warning"
    "expr" (printf `time() - max by (%s) (last_over_time(fairautoml_release_pass_due_timestamp_seconds[5m])) > %d` $resource (int64 .staleAfterSeconds))
    "summary" "%s has ended no pass since one was due.") }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "fairautoml.name" $ }}
  namespace: {{ $.Release.Namespace }}
  labels: {{- toYaml (merge (deepCopy .labels) (include "fairautoml.labels" $ | fromYaml)) | nindent 4 }}
spec:
  groups:
    - name: fairautoml
      rules:
        - alert: FairAutoMLOperatorDown
          expr: absent({{ $ready }} == 1)
          for: 5m
          labels: {severity: critical, namespace: {{ quote $.Release.Namespace }}}
          annotations:
            summary: The operator in {{ $.Release.Namespace }} is not ready or not scraped, so nothing trains or registers.
        # last_over_time bridges the replacement of the operator's pod. While it stays away, what was firing fires on.
        {{- range $alerts }}
        - alert: FairAutoML{{ .name }}
          expr: >-
            {{ .expr }}
            or max by ({{ $resource }}{{ .by }}) (ALERTS{alertname="FairAutoML{{ .name }}", alertstate="firing"})
            unless on () {{ $ready }}
          {{- with .for }}
          for: {{ . }}
          {{- end }}
          # An AlertmanagerConfig gets only the alerts that have its namespace.
          labels: {severity: {{ .severity }}, namespace: "{{ `{{ $labels.resource_namespace }}` }}"}
          annotations:
            summary: {{ printf .summary $it | quote }}
        {{- end }}
{{- end }}
{{- end }}
