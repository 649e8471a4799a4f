{{/*
--set makes a number of 2 and a boolean of true, also where text is meant. This turns those values back into text, in
place. Every template starts with it, because Helm promises no order among them.
*/}}
{{- define "shardless.restoreText" -}}
{{- $values := .Values -}}
{{- $gateway := $values.gateway -}}
{{- range list
  (list $values "world")
  (list $values.image "tag" "pullSecrets")
  (list $values.game "client")
  (list $values.secrets "existing")
  (list $values.linkTls "secret" "name")
  (list $gateway "tokenIssuer" "tokenAudience" "tlsSecret")
  (list $values.redis "urlSecret" "storageClass")
  (list $values.ingress "className" "tlsSecret")
  (list $values.bots "args") -}}
{{- include "shardless.keysToText" . -}}
{{- end -}}
{{- $maps := list $gateway.service.annotations $values.ingress.annotations $values.monitoring.labels -}}
{{- range list $values.zone $gateway $values.redis $values.bots -}}
{{- $maps = concat $maps (list .podAnnotations .nodeSelector) -}}
{{- range concat (.env | default list) (.tolerations | default list) -}}
{{- include "shardless.keysToText" (list . "value") -}}
{{- end -}}
{{- end -}}
{{- range compact $maps -}}
{{- include "shardless.keysToText" (prepend (keys .) .) -}}
{{- end -}}
{{- end }}

{{/* Takes (list DICTIONARY KEY...). */}}
{{- define "shardless.keysToText" -}}
{{- $owner := first . -}}
{{- range $key := rest . -}}
{{- $value := index $owner $key -}}
{{- if kindIs "slice" $value -}}
{{- $texts := list -}}
{{- range $value }}{{ $texts = append $texts (include "shardless.text" (list $key .)) }}{{ end -}}
{{- $_ := set $owner $key $texts -}}
{{- else if not (kindIs "invalid" $value) -}}
{{- $_ := set $owner $key (include "shardless.text" (list $key $value)) -}}
{{- end -}}
{{- end -}}
{{- end }}

{{/* Takes (list KEY VALUE). A file's numbers are floats, which hold 15 digits for certain. */}}
{{- define "shardless.text" -}}
{{- $value := last . -}}
{{- if and (kindIs "float64" $value) (gt (len (toJson $value)) 15 | or (contains "e" (toJson $value))) -}}
{{- fail (printf "%s is too long a number to be read exactly. Put it in quotes, or use --set-string" (first .)) -}}
{{- end -}}
{{- ternary $value (toJson $value) (kindIs "string" $value) -}}
{{- end }}
