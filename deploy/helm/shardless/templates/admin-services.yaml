{{- include "shardless.restoreText" . -}}
{{- range $role := list "zone" "gateway" }}
---
# For finding each pod's metrics. It is apart from the players' Service, which may be public.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "shardless.name" $ }}-{{ $role }}-admin
  labels: {{- include "shardless.labels" (list $ $role) | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "shardless.selector" (list $ $role) | nindent 4 }}
  ports:
    - { name: admin, port: 7701, targetPort: admin }
{{- end }}
