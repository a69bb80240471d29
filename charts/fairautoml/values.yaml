image:
  # Required: the image that you built from the Dockerfile. It runs both the operator and the trainers.
  repository: ""
  # The chart's appVersion by default.
  tag: ""
  # Such as sha256:0123..., which then decides whatever the tag says.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets, which must exist in the release's namespace and in each namespace that trains.
  pullSecrets: []

# The namespaces to serve, which must exist. Each gets a Role, and no ClusterRole is made. Empty means all.
namespaces: []

# text or json, for the operator and the trainers.
logFormat: text

mlflow:
  # For resources that set no spec.registry.trackingUri.
  trackingUri: ""

trainer:
  # Another image for the trainers, such as one with your extensions installed. It may end in @sha256:...
  image: ""
  # Where spec.pod.resources does not mention them. The CPU limit is the number of workers.
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {cpu: "2", memory: 4Gi}

operator:
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 384Mi}
  # How often running trainers are asked for their progress. Each answer is one write of a status.
  progressSeconds: 10
  # As in a Pod.
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

metrics:
  # These two need the Prometheus Operator; `labels` are what your Prometheus selects them by.
  # The Service carries prometheus.io annotations either way.
  serviceMonitor:
    enabled: false
    labels: {}
  rules:
    enabled: false
    labels: {}
    # How long after a schedule's run, or a release's pass, was due it may have had no success.
    staleAfterSeconds: 21600
    # How long a job may wait for its trainer to start.
    cannotStartSeconds: 900
    # How long a schedule's runs may find the same data: 35 days, so that a monthly table raises nothing.
    unchangedDataSeconds: 3024000
    # The share of a release's latest traffic that may lack an attribute.
    uncoveredShare: 0.2
    # The share of a week's mitigation time that may be wasted. A search that has converged wastes most of it.
    wastedShare: 0.9
    # Less waste than this in a week is not worth an alert.
    wastedSeconds: 600
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

networkPolicy:
  # The operator then reaches only DNS, the API server and the trainers. In each of `namespaces`, only the operator
  # reaches a trainer. What trainers may reach is left to you.
  enabled: false
  # Who may scrape the metrics, as in a NetworkPolicy's `from`. Empty means anyone.
  metricsFrom: []
  apiServerPorts: [443, 6443]

crds:
  # Turn off to apply crds/ yourself. The chart upgrades the CRDs, and keeps them on uninstall.
  install: true
