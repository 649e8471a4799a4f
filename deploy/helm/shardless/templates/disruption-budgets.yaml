{{- include "shardless.restoreText" . -}}
{{- range $role := list "zone" "gateway" }}
{{- $budget := (index $.Values $role).disruptionBudget }}
{{- if $budget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "shardless.name" $ }}-{{ $role }}
  labels: {{- include "shardless.labels" (list $ $role) | nindent 4 }}
spec:
  maxUnavailable: {{ $budget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "shardless.selector" (list $ $role) | nindent 6 }}
{{- end }}
{{- end }}
