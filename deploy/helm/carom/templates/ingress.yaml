{{- range $port, $route := pick .Values.ingress "grpc" "http" }}
{{- if and $.Values.ingress.enabled $route.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "carom.name" $ }}-{{ $port }}
  labels: {{- include "carom.labels" $ | nindent 4 }}
  {{- with $route.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $.Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $route.host }}]
      secretName: {{ quote $.Values.ingress.tlsSecret }}
  rules:
    - host: {{ quote $route.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "carom.name" $ }}
                port: {name: {{ $port }}}
{{- end }}
{{- end }}
