{{- include "shardless.restoreText" . -}}
{{- if not .Values.secrets.existing -}}
{{- $name := include "shardless.name" . -}}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "shardless.labels" (list . "secrets") | nindent 4 }}
  annotations:
    # It outlives the release, as the world's volume does, so that players' tokens stay valid.
    helm.sh/resource-policy: keep
data:
  {{- range list "cluster" "token" "inspector" "redis" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
