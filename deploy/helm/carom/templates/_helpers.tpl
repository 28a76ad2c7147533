{{/* A Service's name must begin with a letter and have no dots, unlike a release's. */}}
{{- define "carom.name" -}}
{{- $name := .Release.Name | replace "." "-" -}}
{{- ternary $name (print "carom-" $name) (hasPrefix "carom" $name) -}}
{{- end -}}

{{- define "carom.selector" -}}
app.kubernetes.io/name: carom
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "carom.labels" -}}
{{ include "carom.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ print .Chart.Name "-" .Chart.Version | replace "+" "_" }}
{{- end -}}

{{- define "carom.memoryMebibytes" -}}
{{- $limit := .Values.resources.limits.memory -}}
{{- $unit := regexFind "[A-Za-z]+" $limit -}}
{{- $bytes := get (dict "M" 1e6 "G" 1e9 "Mi" 1048576 "Gi" 1073741824) $unit | mulf (trimSuffix $unit $limit) -}}
{{- div (mul (int64 $bytes) .Values.memoryPercent) 104857600 -}}
{{- end -}}

{{- define "carom.probe" -}}
httpGet:
  path: {{ .path }}
  port: http
  scheme: {{ if .tls }}HTTPS{{ else }}HTTP{{ end }}
timeoutSeconds: 3
{{- end -}}
