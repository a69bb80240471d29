{{- $settings := dict
  "image" (.Values.trainer.image | default (include "fairautoml.image" .))
  "imagePullPolicy" .Values.image.pullPolicy
  "imagePullSecrets" .Values.image.pullSecrets
  "resources" .Values.trainer.resources
  "trackingUri" .Values.mlflow.trackingUri
  "namespaces" (include "fairautoml.namespaces" . | fromJsonArray)
  "ownAccount" (list .Release.Namespace (include "fairautoml.name" .))
  "logFormat" .Values.logFormat
  "progressSeconds" .Values.operator.progressSeconds
  "metricsHost" "" }}
{{- if regexMatch "://[^/]*@" .Values.mlflow.trackingUri }}
{{- fail "mlflow.trackingUri must not hold credentials, as every namespace would see them: use spec.registry.secretName." }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "fairautoml.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "fairautoml.labels" . | nindent 4 }}
spec:
  # kopf has no leader election. The operator holds no state, so a gap between two pods loses nothing.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "fairautoml.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- toYaml (merge (include "fairautoml.labels" . | fromYaml) .Values.operator.podLabels) | nindent 8 }}
      {{- with .Values.operator.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- range $field, $value := pick .Values.operator "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      serviceAccountName: {{ include "fairautoml.name" . }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ include "fairautoml.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [fairautoml-operator]
          env:
            - name: FAIRAUTOML_SETTINGS
              value: {{ toJson $settings | quote }}
          ports:
            - {name: metrics, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources: {{- toYaml .Values.operator.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
