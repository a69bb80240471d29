# For a cluster. Upload examples/data/adult.parquet under the prefix, and make the Secret:
#   kubectl create secret generic s3-credentials \
#     --from-literal AWS_ACCESS_KEY_ID=... --from-literal AWS_SECRET_ACCESS_KEY=...
apiVersion: fairautoml.dev/v1alpha1
kind: FairAutoMLJob
metadata:
  name: income
spec:
  data:
    uri: s3://census/adult/
    target: income
    positiveLabel: ">50K"
    exclude: [fnlwgt]
    s3:
      endpoint: http://minio.storage:9000  # leave out for AWS
      secretName: s3-credentials
  fairness:
    constraints:
      - attributes: [sex]
        metric: DemographicParity
        maxDifference: 0.05
  search:
    budget: 60s
