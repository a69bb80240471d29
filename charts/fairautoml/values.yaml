image:
  # Required: the image that you built from the Dockerfile. It runs both the operator and the trainers.
  repository: ""
  # The chart's appVersion by default.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets, which must exist in the release's namespace and in each namespace that trains.
  pullSecrets: []

mlflow:
  # For resources that set no spec.registry.trackingUri.
  trackingUri: ""

trainer:
  # Another image for the trainers, such as one with your extensions installed.
  image: ""
  # Where spec.pod.resources does not mention them. The CPU limit is the number of workers.
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {cpu: "2", memory: 4Gi}

operator:
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 384Mi}

metrics:
  # Needs the Prometheus Operator. The Service carries prometheus.io annotations either way.
  serviceMonitor: false

crds:
  # Turn off to apply crds/ yourself. The chart upgrades the CRD, and keeps it on uninstall.
  install: true
