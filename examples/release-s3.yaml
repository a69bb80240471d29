# For a cluster, beside schedule.yaml. Edit `version` to promote, and revert the edit to roll back.
apiVersion: fairautoml.dev/v1alpha1
kind: FairAutoMLRelease
metadata:
  name: income
spec:
  registry: {modelName: default.weekly-income, alias: champion}
  version: 1
  monitor:
    schedule: "0 6 * * *"
    traffic:
      uri: s3://census/served/
      decisionColumn: decision
      idColumn: application
      s3: {endpoint: "http://minio.storage:9000", secretName: s3-credentials}
    attributes: {uri: s3://census/people/}
    retrain: weekly-income
