"""Where artifacts that bypass the MLflow server may go."""

import os

from fairautoml_api.pod_link import REGISTRY_SECRET_PREFIX
from fairautoml_api.spec import S3Spec

NO_ENDPOINT = "MLFLOW_S3_ENDPOINT_URL is not set"
"""As an endpoint, which boto3 refuses before it sends anything."""
_ENDPOINT_VARIABLES = "MLFLOW_S3_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"
_STARTS_OF_AWS_KEYS = "AKIA", "ASIA"


def s3_environment(data: S3Spec) -> dict[str, str]:
    """Without an endpoint MLflow calls AWS, with whatever keys it finds."""
    key = os.environ.get("AWS_ACCESS_KEY_ID")
    if any(map(os.environ.get, _ENDPOINT_VARIABLES)) or (key and key.startswith(_STARTS_OF_AWS_KEYS)):
        return {}
    are_the_datas_keys = f"{REGISTRY_SECRET_PREFIX}AWS_ACCESS_KEY_ID" not in os.environ
    endpoint = (are_the_datas_keys and data.endpoint) or (key and NO_ENDPOINT)
    return {"MLFLOW_S3_ENDPOINT_URL": endpoint} if endpoint else {}
