# Two separate constraints: parity by sex, and the four-fifths rule for White against all other races.
apiVersion: fairautoml.dev/v1alpha1
kind: FairAutoMLJob
metadata:
  name: income-sex-and-race
spec:
  data:
    uri: data/adult.parquet
    target: income
    positiveLabel: ">50K"
    exclude: [fnlwgt]
  fairness:
    groups:
      - attribute: race
        merge: [{name: White, values: [White]}]
        rest: Not White
    constraints:
      - {attributes: [sex], metric: DemographicParity, maxDifference: 0.05}
      - {attributes: [race], metric: DemographicParity, minRatio: 0.8}
  search:
    budget: 60s
