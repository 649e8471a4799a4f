{{- include "shardless.restoreText" . -}}
{{- $gateway := .Values.gateway -}}
{{- $udp := $gateway.udp -}}
{{- $link := .Values.linkTls -}}
{{- if and $gateway.jwks (not (and $gateway.tokenIssuer $gateway.tokenAudience)) -}}
{{- fail "With gateway.jwks, set gateway.tokenIssuer and gateway.tokenAudience, or other projects' tokens may be admitted" -}}
{{- end -}}
{{- /* Google's load balancer adds the client's address to X-Forwarded-For, and then its own. */ -}}
{{- $added := ternary 1 2 (empty (include "shardless.googleIngress" .)) -}}
{{- $hops := ternary (ternary $added 0 .Values.ingress.enabled) $gateway.trustProxy (kindIs "invalid" $gateway.trustProxy) -}}
{{- $areas := include "shardless.hasAreas" . -}}
{{- if and $areas (not (or $gateway.areas.url .Values.ingress.enabled)) -}}
{{- fail "With gateway.areas.enabled, players must reach each gateway: set ingress.enabled, or gateway.areas.url" -}}
{{- end -}}
{{- if and $areas .Values.formatChange -}}
{{- fail "formatChange can't stop a StatefulSet's gateways at once. Turn gateway.areas.enabled off for this upgrade" -}}
{{- end -}}
apiVersion: apps/v1
kind: {{ include "shardless.workload" (list . "gateway") }}
metadata:
  name: {{ include "shardless.name" . }}-gateway
  labels: {{- include "shardless.labels" (list . "gateway") | nindent 4 }}
spec:
  {{- if not $gateway.autoscaling.enabled }}
  replicas: {{ $gateway.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "shardless.selector" (list . "gateway") | nindent 6 }}
  minReadySeconds: 5
  {{- if $areas }}
  serviceName: {{ include "shardless.name" . }}-gateway
  podManagementPolicy: Parallel
  {{- else }}
  strategy:
    {{- if .Values.formatChange }}
    type: Recreate
    {{- else }}
    type: RollingUpdate
    # With a host port, a new gateway may have no node until an old one has gone.
    rollingUpdate: { maxSurge: 1, maxUnavailable: {{ ternary 1 0 $udp.enabled }} }
    {{- end }}
  {{- end }}
  template:
    {{- include "shardless.pod" (list . "gateway" 1000) | nindent 4 }}
      # It includes preStop.
      terminationGracePeriodSeconds: {{ add $gateway.preStopSeconds $gateway.drainSeconds 10 }}
      containers:
        - {{ include "shardless.container" (list . "gateway") | indent 10 | trim }}
          args: [gateway]
          ports:
            - { name: players, containerPort: 7700 }
            - { name: admin, containerPort: 7701 }
            {{- if $udp.enabled }}
            - { name: udp, protocol: UDP, containerPort: {{ $udp.port }}, hostPort: {{ $udp.port }} }
            {{- end }}
          {{- include "shardless.probes" . | nindent 10 }}
          {{- with $gateway.preStopSeconds }}
          lifecycle:
            preStop:
              sleep: { seconds: {{ . }} }
          {{- end }}
          env:
            {{- include "shardless.memberVariables" . | nindent 12 }}
            {{- include "shardless.variables" (dict
              "PORT" 7700
              "CLIENT" .Values.game.client
              "GUESTS" $gateway.guests
              "JWKS" $gateway.jwks
              "TOKEN_SECRET_FILE" (ternary "/run/shardless/secrets/token" "" (empty $gateway.jwks))
              "OTHER_TOKEN_SECRET_FILE" (ternary "/run/shardless/secrets/other-token" "" (has "token" .Values.secrets.rotating))
              "TOKEN_ISSUER" $gateway.tokenIssuer
              "TOKEN_AUDIENCE" $gateway.tokenAudience
              "ORIGINS" (join "," $gateway.origins)
              "MAX_CLIENTS" $gateway.maxClients
              "MAX_PER_ADDRESS" $gateway.maxPerAddress
              "TRUST_PROXY" $hops
              "DRAIN_SECONDS" $gateway.drainSeconds
              "TLS_CERT" (and $gateway.tlsSecret "/run/shardless/tls/tls.crt")
              "TLS_KEY" (and $gateway.tlsSecret "/run/shardless/tls/tls.key")
              "LINK_CA" (and $link.secret "/run/shardless/link/ca.crt")
              "LINK_NAME" (and $link.secret $link.name)) | trim | nindent 12 }}
            {{- with $gateway.env }}{{ toYaml . | nindent 12 }}{{ end }}
            {{- if $udp.enabled }}
            - name: NODE_IP
              valueFrom:
                fieldRef: { fieldPath: status.hostIP }
            - name: NODE_NAME
              valueFrom:
                fieldRef: { fieldPath: spec.nodeName }
            {{- include "shardless.variables" (dict "UDP_PORT" $udp.port "UDP_ADDRESS" $udp.address) | trim | nindent 12 }}
            {{- end }}
            {{- if $areas }}
            - name: POD_NAME
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
            - name: SHARDLESS_PUBLIC_URL
              value: {{ $gateway.areas.url | default (printf "%s://%s/$(POD_NAME)" (ternary "ws" "wss" (empty .Values.ingress.tlsSecret)) .Values.ingress.host) | quote }}
            {{- end }}
          volumeMounts:
            - { name: secrets, mountPath: /run/shardless/secrets, readOnly: true }
            {{- if $link.secret }}
            - { name: link, mountPath: /run/shardless/link, readOnly: true }
            {{- end }}
            {{- if $gateway.tlsSecret }}
            - { name: tls, mountPath: /run/shardless/tls, readOnly: true }
            {{- end }}
            {{- with $gateway.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        {{- $keys := list "cluster" (ternary "token" "" (empty $gateway.jwks)) }}
        {{- range .Values.secrets.rotating }}{{ $keys = append $keys (print "other-" .) }}{{ end }}
        {{- include "shardless.secretVolume" (list "secrets" (include "shardless.secretName" .) $keys) | nindent 8 }}
        {{- with $link.secret }}
        {{- include "shardless.secretVolume" (list "link" . (list "ca.crt")) | nindent 8 }}
        {{- end }}
        {{- with $gateway.tlsSecret }}
        {{- include "shardless.secretVolume" (list "tls" . (list "tls.crt" "tls.key")) | nindent 8 }}
        {{- end }}
        {{- with $gateway.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
