# Runs without a cluster: fairautoml run examples/adult.yaml
apiVersion: fairautoml.dev/v1alpha1
kind: FairAutoMLJob
metadata:
  name: income
spec:
  data:
    uri: data/adult.parquet
    target: income
    positiveLabel: ">50K"
    exclude: [fnlwgt]
  fairness:
    constraints:
      - attributes: [sex]
        metric: DemographicParity
        maxDifference: 0.05
  search:
    budget: 60s
  governance:
    owner: The fair-automl-operator project
    intendedUse: A worked example, on an extract of the 1994 US census.
    limits: Not for decisions about people.
