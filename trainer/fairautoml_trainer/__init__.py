"""The trainer. `pipeline.train` is its one path; `cli` and `library` call it. docs/architecture.md has the map."""

QUIET_LIBRARIES = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": "", "RAY_USAGE_STATS_ENABLED": "0"}
"""In the environment whenever MLflow or Ray is imported or used, so that neither calls home."""
