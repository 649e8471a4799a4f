{{- include "shardless.restoreText" . -}}
{{- if include "shardless.googleIngress" . -}}
apiVersion: cloud.google.com/v1
kind: BackendConfig
metadata:
  name: {{ include "shardless.name" . }}-gateway
  labels: {{- include "shardless.labels" (list . "gateway") | nindent 4 }}
spec:
  # Google's load balancer ends a WebSocket after this long. The default is 30 s.
  timeoutSec: 86400
  connectionDraining:
    drainingTimeoutSec: {{ min 3600 (add .Values.gateway.preStopSeconds .Values.gateway.drainSeconds) }}
  # On the players' port, which is the one that the network policy lets it reach.
  healthCheck:
    type: {{ ternary "HTTP" "HTTPS" (empty .Values.gateway.tlsSecret) }}
    requestPath: /readyz
{{- end }}
