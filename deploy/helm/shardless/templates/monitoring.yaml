{{- include "shardless.restoreText" . -}}
{{- $monitoring := .Values.monitoring }}
{{- $labels := merge (include "shardless.labels" (list . "monitoring") | fromYaml) $monitoring.labels }}
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "shardless.name" . }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  # The alerts look for jobs named zone and gateway.
  jobLabel: app.kubernetes.io/component
  selector:
    matchLabels: {{- include "shardless.release" . | nindent 6 }}
  endpoints:
    - { port: admin, interval: {{ $monitoring.interval }} }
{{- end }}
{{- with $monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "shardless.name" $ }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  groups: {{- (fromYaml .).groups | required "monitoring.alerts must hold a rule file: use --set-file" | toYaml | nindent 4 }}
{{- end }}
{{- with $monitoring.dashboard }}
{{- if not (fromJson .).panels }}{{ fail "monitoring.dashboard must hold a dashboard: use --set-file" }}{{ end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "shardless.name" $ }}-dashboard
  labels:
    {{- include "shardless.labels" (list $ "monitoring") | nindent 4 }}
    grafana_dashboard: '1'
data:
  shardless.json: {{ toJson . }}
{{- end }}
