{{/* Short enough for every suffix, and for what Kubernetes appends to a StatefulSet's name. */}}
{{- define "shardless.name" -}}
{{- $name := ternary .Release.Name (printf "%s-shardless" .Release.Name) (contains "shardless" .Release.Name) -}}
{{- if gt (len $name) 46 -}}
{{- $name = printf "%s-%s" (trunc 39 $name) (sha256sum $name | trunc 6) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{- define "shardless.secretName" -}}
{{- .Values.secrets.existing | default (include "shardless.name" .) -}}
{{- end }}

{{- define "shardless.release" -}}
app.kubernetes.io/name: shardless
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* This and the next take (list $ ROLE). */}}
{{- define "shardless.selector" -}}
{{ include "shardless.release" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "shardless.labels" -}}
{{- $ := first . -}}
{{ include "shardless.selector" . }}
app.kubernetes.io/managed-by: {{ $.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $.Chart.Name $.Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Empty for false. */}}
{{- define "shardless.bundlesRedis" -}}
{{- if not (or .Values.redis.url .Values.redis.urlSecret) }}true{{ end -}}
{{- end }}

{{/* "gce" or "gce-internal" if the ingress is Google's, which on GKE is also what one with no class gets. */}}
{{- define "shardless.googleIngress" -}}
{{- $ingress := .Values.ingress -}}
{{- $fallback := ternary "gce" "" (.Capabilities.APIVersions.Has "cloud.google.com/v1/BackendConfig") -}}
{{- $class := get ($ingress.annotations | default dict) "kubernetes.io/ingress.class" | default $ingress.className | default $fallback -}}
{{- if and $ingress.enabled (has $class (list "gce" "gce-internal")) }}{{ $class }}{{ end -}}
{{- end }}

{{/* Empty for false. Values that an earlier chart has stored have no `areas`. */}}
{{- define "shardless.hasAreas" -}}
{{- if (.Values.gateway.areas).enabled }}true{{ end -}}
{{- end }}

{{/* Takes (list $ ROLE). */}}
{{- define "shardless.workload" -}}
{{- ternary "StatefulSet" "Deployment" (and (eq (last .) "gateway") (ne (include "shardless.hasAreas" (first .)) "")) -}}
{{- end }}

{{/* With area affinity, the name of each pod that there may be, with spaces between. */}}
{{- define "shardless.gatewayPods" -}}
{{- $gateway := .Values.gateway -}}
{{- if include "shardless.hasAreas" . -}}
{{- range until (int (ternary $gateway.autoscaling.maxReplicas $gateway.replicas $gateway.autoscaling.enabled)) -}}
{{- printf "%s-gateway-%d " (include "shardless.name" $) . -}}
{{- end -}}
{{- end -}}
{{- end }}
