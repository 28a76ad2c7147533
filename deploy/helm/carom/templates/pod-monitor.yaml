{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "carom.name" . }}
  labels:
    {{- include "carom.labels" . | nindent 4 }}
    {{- with .Values.podMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  # It makes the job "carom", by which the alerts find servers that are down.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "carom.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      interval: 15s
      authorization:
        credentials: {name: {{ quote .Values.podMonitor.tokenSecret }}, key: token}
      {{- if .Values.tls.existingSecret }}
      scheme: https
      tlsConfig:
        serverName: {{ quote .Values.podMonitor.serverName }}
        {{- with .Values.podMonitor.caSecret }}
        ca:
          secret: {name: {{ quote . }}, key: ca.crt}
        {{- end }}
      {{- end }}
{{- end }}
