apiVersion: v2
name: fairautoml
description: Trains the most accurate model within your fairness constraints, audits it and registers it in MLflow.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
