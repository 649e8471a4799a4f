{{- include "shardless.restoreText" . -}}
{{- if .Values.bots.enabled -}}
{{- $bots := .Values.bots -}}
{{- $gateway := .Values.gateway -}}
{{- $signs := empty $gateway.jwks -}}
{{- if not (or $signs $gateway.guests) }}
{{- fail "Bots can't sign tokens for gateway.jwks. Set gateway.guests, or leave bots.enabled off" }}
{{- end }}
{{- if and $gateway.tlsSecret (not $bots.url) }}
{{- fail "With gateway.tlsSecret, set bots.url to a wss:// address that the certificate names" }}
{{- end -}}
{{- $url := $bots.url | default (printf "ws://%s-gateway:%d" (include "shardless.name" .) (int $gateway.service.port)) -}}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job can't be changed, so each revision has its own.
  name: {{ include "shardless.name" . }}-bots-{{ .Release.Revision }}
  labels: {{- include "shardless.labels" (list . "bots") | nindent 4 }}
spec:
  parallelism: {{ $bots.pods }}
  completions: {{ $bots.pods }}
  # A run that missed a threshold has failed, and must not be tried until it passes.
  backoffLimit: 0
  activeDeadlineSeconds: {{ add $bots.seconds 600 }}
  template:
    {{- include "shardless.pod" (list . "bots" 1000) | nindent 4 }}
      restartPolicy: Never
      # At an install, the Job starts before any gateway is ready.
      initContainers:
        - {{ include "shardless.container" (list . "bots") | replace "name: bots" "name: wait" | indent 10 | trim }}
          command:
            - node
            - -e
            - |
              const url = process.argv[1].replace('ws', 'http');
              const retry = () => setTimeout(ask, 1000);
              const ask = () => fetch(url).then(({ status }) => (status < 500 ? process.exit() : retry()), retry);
              ask();
            - {{ quote $url }}
      containers:
        - {{ include "shardless.container" (list . "bots") | indent 10 | trim }}
          args: {{ concat (list "bots" $url) $bots.args | toJson }}
          env:
            {{- include "shardless.variables" (dict
              "COUNT" $bots.count
              "DURATION" $bots.seconds
              "TOKEN_SECRET_FILE" (ternary "/run/shardless/secrets/token" "" $signs)
              "TOKEN_ISSUER" $gateway.tokenIssuer
              "TOKEN_AUDIENCE" $gateway.tokenAudience) | trim | nindent 12 }}
          {{- if $signs }}
          volumeMounts:
            - { name: secrets, mountPath: /run/shardless/secrets, readOnly: true }
      volumes:
        {{- include "shardless.secretVolume" (list "secrets" (include "shardless.secretName" .) (list "token")) | nindent 8 }}
          {{- end }}
{{- end }}
