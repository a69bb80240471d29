{{- define "fairautoml.name" -}}
{{- ternary .Release.Name (printf "%s-fairautoml" .Release.Name) (contains "fairautoml" .Release.Name) | trunc 55 | trimSuffix "-" -}}
{{- end }}

{{- define "fairautoml.selector" -}}
app.kubernetes.io/name: fairautoml-operator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "fairautoml.labels" -}}
{{ include "fairautoml.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "fairautoml.image" -}}
{{- required "Set image.repository to the image that you built from the Dockerfile." .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}
