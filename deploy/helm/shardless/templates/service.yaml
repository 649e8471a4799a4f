{{- include "shardless.restoreText" . -}}
{{- $service := .Values.gateway.service -}}
{{- $annotations := deepCopy ($service.annotations | default dict) -}}
{{- if include "shardless.googleIngress" . -}}
{{- $backend := dict "default" (printf "%s-gateway" (include "shardless.name" .)) -}}
{{- $annotations = merge $annotations (dict "cloud.google.com/backend-config" (toJson $backend)) -}}
{{- end -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "shardless.name" . }}-gateway
  labels: {{- include "shardless.labels" (list . "gateway") | nindent 4 }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $service.type }}
  {{- if ne $service.type "ClusterIP" }}
  # Keeps players' addresses, which the gateway's limits go by.
  externalTrafficPolicy: Local
  {{- end }}
  selector: {{- include "shardless.selector" (list . "gateway") | nindent 4 }}
  ports:
    - name: players
      port: {{ $service.port }}
      targetPort: players
      appProtocol: {{ ternary "kubernetes.io/ws" "kubernetes.io/wss" (empty .Values.gateway.tlsSecret) }}
{{- range include "shardless.gatewayPods" . | splitList " " | compact }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ . }}
  labels: {{- include "shardless.labels" (list $ "gateway") | nindent 4 }}
  {{- with pick $annotations "cloud.google.com/backend-config" }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector:
    statefulset.kubernetes.io/pod-name: {{ . }}
  ports:
    - name: players
      port: {{ $service.port }}
      targetPort: players
      appProtocol: {{ ternary "kubernetes.io/ws" "kubernetes.io/wss" (empty $.Values.gateway.tlsSecret) }}
{{- end }}
