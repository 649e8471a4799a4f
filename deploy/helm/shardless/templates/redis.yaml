{{- include "shardless.restoreText" . -}}
{{- if include "shardless.bundlesRedis" . -}}
{{- $redis := .Values.redis -}}
{{- $name := printf "%s-redis" (include "shardless.name" .) -}}
# Not headless: clients reconnect to one address, however often the pod moves.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "shardless.labels" (list . "redis") | nindent 4 }}
spec:
  selector: {{- include "shardless.selector" (list . "redis") | nindent 4 }}
  ports:
    - { name: redis, port: 6379, targetPort: redis }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "shardless.labels" (list . "redis") | nindent 4 }}
spec:
  replicas: 1
  serviceName: {{ $name }}
  selector:
    matchLabels: {{- include "shardless.selector" (list . "redis") | nindent 6 }}
  template:
    {{- include "shardless.pod" (list . "redis" 999) | nindent 4 }}
      terminationGracePeriodSeconds: 60
      containers:
        - {{ include "shardless.container" (list . "redis") | indent 10 | trim }}
          # The password goes in on stdin, because a node's other users can read a process's arguments.
          command:
            - sh
            - -c
            - |
              exec redis-server - <<END
              dir /data
              appendonly yes
              appendfsync {{ $redis.appendfsync }}
              maxmemory {{ $redis.maxmemory }}
              maxmemory-policy noeviction
              requirepass "${REDISCLI_AUTH:?}"
              END
          env: {{- include "shardless.redisPassword" . | nindent 12 }}
          ports:
            - { name: redis, containerPort: 6379 }
          readinessProbe:
            exec:
              command: [sh, -c, redis-cli ping | grep -q PONG]
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            tcpSocket: { port: redis }
            periodSeconds: 10
          volumeMounts:
            - { name: world, mountPath: /data }
  volumeClaimTemplates:
    - metadata:
        name: world
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $redis.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ $redis.storage }} }
{{- end }}
