# After `pip install examples/extension`: fairautoml run examples/extension/job.yaml
apiVersion: fairautoml.dev/v1alpha1
kind: FairAutoMLJob
metadata:
  name: income-extended
spec:
  data:
    uri: ../data/adult.parquet
    target: income
    positiveLabel: ">50K"
    exclude: [fnlwgt]
  fairness:
    constraints:
      - {attributes: [sex], metric: DemographicParity, maxDifference: 0.13}
      - {attributes: [sex], metric: example.Consistency, maxLoss: 0.12}
  search:
    budget: 30s
    learners: [example.Stumps]
    mitigation: example.Reweighing
    searcher: example.RandomSearch
