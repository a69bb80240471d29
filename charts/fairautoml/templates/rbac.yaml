apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "fairautoml.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "fairautoml.labels" . | nindent 4 }}
{{- $role := ternary "ClusterRole" "Role" (empty .Values.namespaces) }}
{{- range $namespace := include "fairautoml.namespaces" . | fromJsonArray | default (list "") }}
---
# No Secrets, no logs, no exec, and no way to edit a spec. It creates and deletes only a schedule's FairAutoMLJobs.
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}
metadata:
  name: {{ include "fairautoml.name" $ }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "fairautoml.labels" $ | nindent 4 }}
rules:
  - {apiGroups: [fairautoml.dev], resources: [fairautomlschedules, fairautomlreleases], verbs: [get, list, watch]}
  - {apiGroups: [fairautoml.dev], resources: [fairautomljobs], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [fairautoml.dev], resources: [fairautomljobs/status, fairautomlschedules/status, fairautomlreleases/status], verbs: [update]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch, create, delete]}
  # A trainer's permit to register is an annotation on its pod.
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, patch]}
  - {apiGroups: [""], resources: [events], verbs: [list, watch, create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}Binding
metadata:
  name: {{ include "fairautoml.name" $ }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "fairautoml.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $role }}, name: {{ include "fairautoml.name" $ }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "fairautoml.name" $ }}, namespace: {{ $.Release.Namespace }}}
{{- end }}
{{- if not .Values.namespaces }}
{{- range $role, $verbs := dict "view" (list "get" "list" "watch") "edit" (list "create" "update" "patch" "delete" "deletecollection") }}
---
# Whoever may {{ $role }} a namespace's workloads may {{ $role }} its resources of these kinds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "fairautoml.name" $ }}-{{ $role }}
  labels:
    {{- include "fairautoml.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
  - {apiGroups: [fairautoml.dev], resources: [fairautomljobs, fairautomlschedules, fairautomlreleases], verbs: {{ toJson $verbs }}}
{{- end }}
{{- end }}
