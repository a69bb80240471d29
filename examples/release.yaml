# After `make demo`: .venv/bin/fairautoml run examples/release.yaml
# Puts version 1 into use and runs it on five months of applicants, who change in the fourth. It ends as Breached.
apiVersion: fairautoml.dev/v1alpha1
kind: FairAutoMLRelease
metadata:
  name: income
spec:
  version: 1
  monitor:
    schedule: "@daily"
    traffic:
      uri: data/served/
      idColumn: application
      timeColumn: decided
