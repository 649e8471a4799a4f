{{- include "shardless.restoreText" . -}}
{{- $zone := .Values.zone -}}
{{- $tls := .Values.linkTls.secret -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "shardless.name" . }}-zone
  labels: {{- include "shardless.labels" (list . "zone") | nindent 4 }}
spec:
  {{- if not $zone.autoscaling.enabled }}
  replicas: {{ $zone.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "shardless.selector" (list . "zone") | nindent 6 }}
  minReadySeconds: 5
  strategy:
    {{- if or .Values.schemaChange .Values.formatChange }}
    type: Recreate
    {{- else }}
    # All the new zones come first. With another schema they turn ready only at the cutover, and so no old one stops before.
    type: RollingUpdate
    rollingUpdate: { maxSurge: 100%, maxUnavailable: 0 }
    {{- end }}
  template:
    {{- include "shardless.pod" (list . "zone" 1000) | nindent 4 }}
      # A zone takes up to 10 s to hand its regions over.
      terminationGracePeriodSeconds: 20
      containers:
        - {{ include "shardless.container" (list . "zone") | indent 10 | trim }}
          args: [zone, {{ quote .Values.game.module }}]
          ports:
            - { name: admin, containerPort: 7701 }
            - { name: link, containerPort: 7702 }
          {{- include "shardless.probes" . | nindent 10 }}
          env:
            - name: SHARDLESS_ADVERTISE
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
            {{- include "shardless.memberVariables" . | nindent 12 }}
            {{- include "shardless.variables" (dict
              "PORT" 7702
              "PARTITIONS" .Values.redis.partitions
              "UPGRADE" (not .Values.schemaChange)
              "GRACE_SECONDS" $zone.graceSeconds
              "INSPECTOR_SECRET_FILE" (ternary "/run/shardless/secrets/inspector" "" $zone.inspector)
              "LINK_CERT" (and $tls "/run/shardless/link/tls.crt")
              "LINK_KEY" (and $tls "/run/shardless/link/tls.key")) | trim | nindent 12 }}
            {{- with $zone.env }}{{ toYaml . | nindent 12 }}{{ end }}
          volumeMounts:
            - { name: secrets, mountPath: /run/shardless/secrets, readOnly: true }
            {{- if $tls }}
            - { name: link, mountPath: /run/shardless/link, readOnly: true }
            {{- end }}
            {{- with $zone.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        {{- $keys := list "cluster" (ternary "other-cluster" "" (has "cluster" .Values.secrets.rotating)) (ternary "inspector" "" $zone.inspector) }}
        {{- include "shardless.secretVolume" (list "secrets" (include "shardless.secretName" .) $keys) | nindent 8 }}
        {{- if $tls }}
        {{- include "shardless.secretVolume" (list "link" $tls (list "tls.crt" "tls.key")) | nindent 8 }}
        {{- end }}
        {{- with $zone.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
