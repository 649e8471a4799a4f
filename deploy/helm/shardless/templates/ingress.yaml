{{- include "shardless.restoreText" . -}}
{{- if .Values.ingress.enabled -}}
{{- $ingress := .Values.ingress -}}
{{- $annotations := deepCopy ($ingress.annotations | default dict) -}}
{{- $google := include "shardless.googleIngress" . -}}
{{- /* Google's controller goes by the annotation, and not by ingressClassName. */ -}}
{{- if and $google $ingress.className }}{{ $_ := set $annotations "kubernetes.io/ingress.class" $google }}{{ end -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "shardless.name" . }}
  labels: {{- include "shardless.labels" (list . "gateway") | nindent 4 }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with and (not $google) $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $ingress.host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          {{- range include "shardless.gatewayPods" . | splitList " " | compact }}
          - path: /{{ . }}
            pathType: Prefix
            backend:
              service:
                name: {{ . }}
                port: { name: players }
          {{- end }}
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "shardless.name" . }}-gateway
                port: { name: players }
{{- end }}
