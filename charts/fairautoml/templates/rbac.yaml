apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "fairautoml.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "fairautoml.labels" . | nindent 4 }}
---
# No Secrets, no logs, no exec, and no way to edit or delete a FairAutoMLJob.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "fairautoml.name" . }}
  labels: {{- include "fairautoml.labels" . | nindent 4 }}
rules:
  - {apiGroups: [fairautoml.dev], resources: [fairautomljobs], verbs: [get, list, watch]}
  - {apiGroups: [fairautoml.dev], resources: [fairautomljobs/status], verbs: [update]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch, create, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "fairautoml.name" . }}
  labels: {{- include "fairautoml.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "fairautoml.name" . }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "fairautoml.name" . }}, namespace: {{ .Release.Namespace }}}
{{- range $role, $verbs := dict "view" (list "get" "list" "watch") "edit" (list "create" "update" "patch" "delete" "deletecollection") }}
---
# Whoever may {{ $role }} a namespace's workloads may {{ $role }} its FairAutoMLJobs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "fairautoml.name" $ }}-{{ $role }}
  labels:
    {{- include "fairautoml.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
  - {apiGroups: [fairautoml.dev], resources: [fairautomljobs], verbs: {{ toJson $verbs }}}
{{- end }}
