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

{{- /* YAML makes 20270101 a float, which would print as 2.0270101e+07. */}}
{{- define "fairautoml.text" -}}
{{- toJson . | trimAll "\"" -}}
{{- end }}

{{- define "fairautoml.namespaces" -}}
{{- $names := list }}
{{- range .Values.namespaces }}{{ $names = append $names (include "fairautoml.text" .) }}{{ end }}
{{- toJson (uniq $names) }}
{{- end }}

{{- define "fairautoml.image" -}}
{{- required "Set image.repository to the image that you built from the Dockerfile." .Values.image.repository }}
{{- if or .Values.image.tag (not .Values.image.digest) }}:{{ include "fairautoml.text" (.Values.image.tag | default .Chart.AppVersion) }}{{ end }}
{{- with .Values.image.digest }}@{{ . }}{{ end }}
{{- end }}
