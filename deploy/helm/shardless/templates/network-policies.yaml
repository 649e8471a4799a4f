{{- include "shardless.restoreText" . -}}
{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $bundled := include "shardless.bundlesRedis" . }}
{{- range $role := list "zone" "gateway" (and $bundled "redis") | compact }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "shardless.name" $ }}-{{ $role }}
  labels: {{- include "shardless.labels" (list $ $role) | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "shardless.selector" (list $ $role) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- if eq $role "gateway" }}
    - ports:
        - port: 7700
        {{- if $.Values.gateway.udp.enabled }}
        - { port: {{ $.Values.gateway.udp.port }}, protocol: UDP }
        {{- end }}
    {{- else if eq $role "zone" }}
    - ports: [{ port: 7702 }]
      from:
        - podSelector:
            matchLabels: {{- include "shardless.selector" (list $ "gateway") | nindent 14 }}
    {{- else }}
    - ports: [{ port: 6379 }]
      from:
        {{- range list "zone" "gateway" }}
        - podSelector:
            matchLabels: {{- include "shardless.selector" (list $ .) | nindent 14 }}
        {{- end }}
        {{- with $policy.redisClients }}{{ toYaml . | nindent 8 }}{{ end }}
    {{- end }}
    {{- /* A rule with no peers would admit everyone. */}}
    {{- if and $policy.monitoring (ne $role "redis") }}
    - ports: [{ port: 7701 }]
      from: {{- toYaml $policy.monitoring | nindent 8 }}
    {{- end }}
{{- end }}
{{- end }}
