{{- if or .Values.database.url .Values.tokenSecret.value }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "carom.name" . }}-env
  labels: {{- include "carom.labels" . | nindent 4 }}
data:
  {{- with .Values.database.url }}
  url: {{ b64enc . | quote }}
  {{- end }}
  {{- with .Values.tokenSecret.value }}
  secret: {{ b64enc . | quote }}
  {{- end }}
{{- end }}
