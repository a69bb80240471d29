apiVersion: v1
kind: Pod
metadata: {name: minio, namespace: storage, labels: {app: minio}}
spec:
  containers:
    - name: minio
      image: localhost/fairautoml-services:e2e
      command: [minio, server, /tmp/data]
      env:
        - {name: HOME, value: /tmp}
        - {name: MINIO_ROOT_USER, value: dummy-user}
        - {name: MINIO_ROOT_PASSWORD, value: dummy-password}
        - {name: MINIO_UPDATE, value: "off"}
      readinessProbe: {httpGet: {path: /minio/health/ready, port: 9000}, periodSeconds: 1}
---
apiVersion: v1
kind: Service
metadata: {name: minio, namespace: storage}
spec: {selector: {app: minio}, ports: [{port: 9000}]}
---
apiVersion: v1
kind: Pod
metadata: {name: mlflow, namespace: storage, labels: {app: mlflow}}
spec:
  enableServiceLinks: false
  containers:
    - name: mlflow
      image: localhost/fairautoml-services:e2e
      command: [mlflow, server, --host=0.0.0.0, --workers=1, "--backend-store-uri=sqlite:////tmp/mlflow.db"]
      args: [--artifacts-destination=/tmp/artifacts]
      env:
        - {name: HOME, value: /tmp}
        - {name: MLFLOW_DISABLE_TELEMETRY, value: "true"}
        - {name: MLFLOW_MODEL_CATALOG_URI, value: ""}
        - {name: MLFLOW_SERVER_ENABLE_JOB_EXECUTION, value: "false"}
        - {name: MLFLOW_SERVER_ALLOWED_HOSTS, value: "mlflow.storage:5000,127.0.0.1:*"}
        - {name: AWS_EC2_METADATA_DISABLED, value: "true"}
      readinessProbe: {httpGet: {path: /health, port: 5000}, periodSeconds: 1}
---
apiVersion: v1
kind: Service
metadata: {name: mlflow, namespace: storage}
spec: {selector: {app: mlflow}, ports: [{port: 5000}]}
