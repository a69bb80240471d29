{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "fairautoml.name" $ }}
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "fairautoml.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "fairautoml.selector" $ | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8080}]
      {{- with .metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
  egress:
    # OpenShift's DNS listens on 5353.
    - ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 5353, protocol: UDP}, {port: 5353}]
    # The API server is no pod, so only its ports can be named.
    - ports:
        {{- range .apiServerPorts | default (list 443 6443) }}
        - port: {{ int . }}
        {{- end }}
    - ports: [{port: 8471}]
      to:
        - namespaceSelector: {}
          podSelector: {matchLabels: {app.kubernetes.io/name: fairautoml-trainer}}
{{- range include "fairautoml.namespaces" $ | fromJsonArray }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "fairautoml.name" $ }}-trainer
  namespace: {{ quote . }}
  labels: {{- include "fairautoml.labels" $ | nindent 4 }}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: fairautoml-trainer}}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8471}]
      from:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ quote $.Release.Namespace }}}}
          podSelector:
            matchLabels: {{- include "fairautoml.selector" $ | nindent 14 }}
{{- end }}
{{- end }}
{{- end }}
