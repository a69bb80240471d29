# docs/lending.md walks through this job. make_table.py writes its table.
apiVersion: fairautoml.dev/v1alpha1
kind: FairAutoMLJob
metadata:
  name: loans
spec:
  data:
    uri: loans.csv
    target: outcome
    positiveLabel: default
    favorableLabel: repaid
  decision:
    favorableRate: 0.7
    range: [0.6, 0.8]
  model:
    increasing: [debt_to_income, late_payments]
    decreasing: [income]
  fairness:
    constraints:
      - {attributes: [race], metric: DemographicParity, minRatio: 0.8}
  search:
    budget: 30s
