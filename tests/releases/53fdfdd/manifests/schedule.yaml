# Retrains every Monday at 03:00. A week without new data costs no training and makes no version.
apiVersion: fairautoml.dev/v1alpha1
kind: FairAutoMLSchedule
metadata:
  name: weekly-income
spec:
  schedule: "0 3 * * 1"
  timeZone: Europe/Paris
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      data:
        uri: s3://census/adult/
        target: income
        positiveLabel: ">50K"
        exclude: [fnlwgt]
        s3: {endpoint: "http://minio.storage:9000", secretName: s3-credentials}
      fairness:
        constraints:
          - attributes: [sex]
            metric: DemographicParity
            maxDifference: 0.05
      search:
        budget: 10m
