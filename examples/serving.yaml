# Serves what release-s3.yaml has released, with MLflow's own server, which this project's image has.
# It loads the model when it starts, so after a release: kubectl rollout restart deployment/income
apiVersion: apps/v1
kind: Deployment
metadata:
  name: income
spec:
  selector:
    matchLabels: {app: income}
  template:
    metadata:
      labels: {app: income}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: model
          image: REGISTRY/fairautoml:0.1.0
          command: [mlflow, models, serve, --env-manager=local, --host=0.0.0.0, --port=8080]
          args: [--model-uri=models:/default.weekly-income@champion]
          env:
            - {name: MLFLOW_TRACKING_URI, value: "http://mlflow.storage:5000"}
            - {name: MLFLOW_DISABLE_TELEMETRY, value: "true"}
            - {name: HOME, value: /tmp}
          readinessProbe:
            httpGet: {path: /ping, port: 8080}
            periodSeconds: 2
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: income
spec:
  selector: {app: income}
  ports: [{port: 8080}]
