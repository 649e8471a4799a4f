{{/* The start of every pod template, up to its containers. Takes (list $ ROLE USER). */}}
{{- define "shardless.pod" -}}
{{- $ := index . 0 -}}
{{- $role := index . 1 -}}
{{- $user := index . 2 -}}
{{- $own := index $.Values $role -}}
metadata:
  labels: {{- include "shardless.selector" (list $ $role) | nindent 4 }}
  {{- with $own.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  automountServiceAccountToken: false
  # A Service named shardless-admin would set SHARDLESS_ADMIN_PORT to tcp://….
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: {{ $user }}
    runAsGroup: {{ $user }}
    fsGroup: {{ $user }}
    seccompProfile: { type: RuntimeDefault }
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "shardless.selector" (list $ $role) | nindent 10 }}
  {{- with $.Values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- range $key := list "nodeSelector" "tolerations" "affinity" }}
  {{- with index $own $key }}
  {{ $key }}: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- end }}
{{- end }}

{{/* What every container has. Takes (list $ ROLE). */}}
{{- define "shardless.container" -}}
{{- $ := first . -}}
{{- $role := last . -}}
name: {{ $role }}
{{- if eq $role "redis" }}
image: {{ quote $.Values.redis.image }}
{{- else }}
image: {{ printf "%s:%s" $.Values.image.repository ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $.Values.image.pullPolicy }}
{{- end }}
resources: {{- toYaml (index $.Values $role).resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* Liveness leaves Redis out of it, so that an outage there restarts nothing. */}}
{{- define "shardless.probes" -}}
startupProbe:
  httpGet: { path: /healthz, port: admin }
  periodSeconds: 1
  failureThreshold: 120
readinessProbe:
  httpGet: { path: /readyz, port: admin }
  periodSeconds: 2
  timeoutSeconds: 2
livenessProbe:
  httpGet: { path: /healthz, port: admin }
  periodSeconds: 10
  timeoutSeconds: 5
{{- end }}

{{/* A variable for each entry of a dictionary that is neither null nor empty. */}}
{{- define "shardless.variables" -}}
{{- range $name, $value := . }}
{{- if not (or (kindIs "invalid" $value) (eq (toString $value) "")) }}
- name: SHARDLESS_{{ $name }}
  {{- /* toString would write a million as 1e+06. */}}
  value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
{{- end }}
{{- end }}
{{- end }}

{{- define "shardless.redisPassword" -}}
- name: REDISCLI_AUTH
  valueFrom:
    secretKeyRef: { name: {{ include "shardless.secretName" . | quote }}, key: redis }
{{- end }}

{{/* The variables that zones and gateways share. */}}
{{- define "shardless.memberVariables" -}}
{{- if include "shardless.bundlesRedis" . -}}
{{ include "shardless.redisPassword" . }}
- name: SHARDLESS_REDIS
  value: redis://:$(REDISCLI_AUTH)@{{ include "shardless.name" . }}-redis:6379
{{- else if .Values.redis.urlSecret -}}
- name: SHARDLESS_REDIS
  valueFrom:
    secretKeyRef: { name: {{ quote .Values.redis.urlSecret }}, key: url }
{{- else -}}
- name: SHARDLESS_REDIS
  value: {{ quote .Values.redis.url }}
{{- end }}
{{- include "shardless.variables" (dict
  "WORLD" .Values.world
  "WAIT_FOR_REDIS" true
  "LOG_LEVEL" .Values.logLevel
  "HOST" .Values.bindAddress
  "ADMIN_PORT" 7701
  "OTHER_CLUSTER_SECRET_FILE" (ternary "/run/shardless/secrets/other-cluster" "" (has "cluster" .Values.secrets.rotating))
  "CLUSTER_SECRET_FILE" "/run/shardless/secrets/cluster") }}
{{- end }}

{{/* A volume with only some keys of a Secret. Takes (list VOLUME SECRET KEYS). */}}
{{- define "shardless.secretVolume" -}}
- name: {{ index . 0 }}
  secret:
    secretName: {{ index . 1 | quote }}
    defaultMode: 288 # 0440
    items:
      {{- range index . 2 | compact }}
      - { key: {{ . }}, path: {{ . }} }
      {{- end }}
{{- end }}
