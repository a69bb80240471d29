"""Finds the MLflow server, waits out its outages, and turns its failures into reasons."""

import logging
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar
from unittest.mock import patch

import mlflow
from boto3.exceptions import Boto3Error
from botocore.exceptions import BotoCoreError, ClientError
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import http_request
from requests import RequestException, Response
from sqlalchemy.exc import SQLAlchemyError

from fairautoml_api.errors import JobError, invalid_spec
from fairautoml_api.logs import without_secrets
from fairautoml_api.spec import RegistrySpec, S3Spec
from fairautoml_api.status import Reason

from .. import QUIET_LIBRARIES
from ..wording import CA_ADVICE
from .artifact_stores import NO_ENDPOINT, s3_environment

logger = logging.getLogger(__name__)
T = TypeVar("T")
EMBEDDED_FOLDER = Path(".fairautoml")
FAILURES = (MlflowException, RequestException, SQLAlchemyError, BotoCoreError, Boto3Error, ClientError)
"""Of the server, or of the store behind its artifacts."""
_PATIENCE_SECONDS, _LONGEST_PAUSE_SECONDS = 600, 15
_REFUSED = re.compile(
    r"UNAUTHENTICATED|PERMISSION_DENIED|error code 40[13]|40[13] Client Error"
    r"|\((AccessDenied|InvalidAccessKeyId|SignatureDoesNotMatch)\)|Unable to locate credentials"
)
LASTING = "RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE", "INVALID_STATE"
"""The answers of a server that works."""
_HOSTED = re.compile(
    r"(?P<Databricks>^databricks|^https://[^/]*(\.databricks\.com|\.azuredatabricks\.net)([:/]|$))|(?P<AzureML>^azureml:)"
)
# MLflow's own defaults wait for minutes on a server that is down.
_DEFAULTS = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "30", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2"}
# Without the last two, a model is stored with facts about the machine and the folder that it was trained in.
_SWITCHED_OFF = "ENABLE_ARTIFACTS_PROGRESS_BAR", "RECORD_ENV_VARS_IN_MODEL_LOGGING", "LOG_UV_FILES"
_SUPPORTED = "use a server of MLflow 3"


@contextmanager
def tolerating(*error_codes: str) -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        if error.error_code not in error_codes:
            raise


@contextmanager
def _pointing_mlflow_at(uri: str) -> Iterator[None]:
    """Both of its URIs, as an inherited one for the registry would win. A notebook gets its own back afterwards."""
    tracking, registry, was_set = mlflow.get_tracking_uri(), mlflow.get_registry_uri(), mlflow.is_tracking_uri_set()
    mlflow.set_tracking_uri(uri)
    mlflow.set_registry_uri(uri)
    try:
        yield
    finally:
        mlflow.set_tracking_uri(tracking if was_set else None)
        mlflow.set_registry_uri(None if registry == tracking else registry)


@dataclass(frozen=True)
class Server:
    uri: str
    artifact_root: str | None = None
    environment: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, registry: RegistrySpec, data: S3Spec) -> "Server":
        environment = s3_environment(data)
        if uri := registry.tracking_uri or os.environ.get("MLFLOW_TRACKING_URI"):
            return cls(uri, None, environment)
        folder = EMBEDDED_FOLDER.resolve()
        folder.mkdir(exist_ok=True)
        return cls(f"sqlite:///{folder / 'mlflow.db'}", (folder / "artifacts").as_uri(), environment)

    @property
    def shown(self) -> str:
        return without_secrets(self.uri)

    @cached_property
    def client(self) -> mlflow.MlflowClient:
        return mlflow.MlflowClient(self.uri, self.uri)

    @contextmanager
    def session(self) -> Iterator[None]:
        """Points MLflow at this server for a while, and turns its failures into reasons."""
        if hosted := _HOSTED.search(self.uri):
            raise JobError(Reason.REGISTRY_UNUSABLE, f"{hosted.lastgroup} is not supported; {_SUPPORTED}.")
        for name in ("mlflow", "alembic", "urllib3"):
            logging.getLogger(name).setLevel(logging.ERROR)
        environment = _DEFAULTS | os.environ | QUIET_LIBRARIES | {"MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true"}
        environment |= self.environment | {f"MLFLOW_{name}": "false" for name in _SWITCHED_OFF}
        try:
            with patch.dict(os.environ, environment), _pointing_mlflow_at(self.uri):
                yield
        except (*FAILURES, ValueError) as error:
            if NO_ENDPOINT in str(error):
                message = (
                    "MLflow keeps this model's artifacts in S3, and the keys for it are not AWS's; set"
                    " MLFLOW_S3_ENDPOINT_URL to their store (in a cluster, in registry.secretName) and run again."
                )
                raise JobError(Reason.REGISTRY_UNUSABLE, message) from None
            if isinstance(error, FAILURES):
                raise self._explain(error) from None
            raise

    def check_support(self) -> None:
        """Refuses a server without logged models."""
        if self.uri.startswith("http") and (old := re.fullmatch(r"[0-2](\.\w+)+", self._get("/version").text.strip())):
            raise JobError(Reason.REGISTRY_UNUSABLE, f"The server at {self.shown} runs MLflow {old[0]}; {_SUPPORTED}.")

    @contextmanager
    def fetched(self, uri: str, model_name: str) -> Iterator[Path | None]:
        """Downloads artifacts for a while, or gives None if they are gone. MLflow reports that as it does an outage,
        which must not pass for it: so after a failure this lists the experiment's store, and raises if that fails."""
        with tempfile.TemporaryDirectory() as scratch:
            found = None
            for _ in range(2):
                try:
                    found = found or Path(mlflow.artifacts.download_artifacts(uri, dst_path=scratch))
                except (*FAILURES, OSError):
                    if experiment := self.client.get_experiment_by_name(model_name):
                        get_artifact_repository(f"{experiment.artifact_location}/none").list_artifacts("none")
            yield found

    def experiment_id(self, name: str) -> str:
        if self.client.get_experiment_by_name(name) is None:
            with tolerating("RESOURCE_ALREADY_EXISTS"):
                return self.client.create_experiment(name, self.artifact_root)
        experiment = self.client.get_experiment_by_name(name)
        if experiment.lifecycle_stage != "active":
            advice = "set another registry.modelName, or restore it and run again (in a cluster, with a new rerunToken)"
            raise invalid_spec(f"The MLflow experiment {name!r} was deleted; {advice}.")
        return experiment.experiment_id

    def artifact_link(self, run_id: str, name: str) -> str:
        """Within the MLflow UI, under whatever address the reader has for it."""
        return f"#/experiments/{self.client.get_run(run_id).info.experiment_id}/runs/{run_id}/artifacts/{name}"

    def serves(self, run_id: str, artifact: str) -> bool:
        return self._get("/get-artifact", run_uuid=run_id, path=artifact).ok

    def _get(self, endpoint: str, **query: str) -> Response:
        return http_request(get_default_host_creds(self.uri), endpoint, "GET", retry_codes=(), params=query)

    def patiently(self, step: Callable[[], T]) -> T:
        """Repeats a step through an outage. It is for when giving up would lose a search, so not for a typo."""
        deadline, pause = time.monotonic() + _PATIENCE_SECONDS, 1
        while True:
            try:
                return step()
            except FAILURES as error:
                if not self._may_pass(error) or time.monotonic() > deadline:
                    raise
                logger.warning("Trying again in %d s: %s", pause, self._explain(error))
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _may_pass(self, error: Exception) -> bool:
        status = HTTPStatus.SERVICE_UNAVAILABLE.value
        if isinstance(error, MlflowException):
            status = error.get_http_status_code()
        elif isinstance(error, RequestException) and error.response is not None:
            status = error.response.status_code
        is_outage = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS
        return is_outage and not self.uri.startswith("sqlite") and not _REFUSED.search(str(error))

    def _explain(self, error: Exception) -> JobError:
        text = " ".join(without_secrets(str(error)).split())
        if "Invalid Host header" in text:
            advice = "use the Service's full .svc.cluster.local name, or add this one to MLFLOW_SERVER_ALLOWED_HOSTS"
            return JobError(Reason.REGISTRY_UNAVAILABLE, f"MLflow refuses to be called as {self.shown}; {advice}.")
        if "CERTIFICATE_VERIFY_FAILED" in text:
            message = f"The certificate of MLflow at {self.shown}, or of its artifact store, is not trusted"
            return JobError(Reason.REGISTRY_UNAVAILABLE, f"{message}; {CA_ADVICE}.")
        if _REFUSED.search(text):
            advice = (
                "check MLFLOW_TRACKING_TOKEN, or _USERNAME and _PASSWORD, and any AWS keys for its artifacts"
                " (in a cluster, in registry.secretName)"
            )
            return JobError(Reason.ACCESS_DENIED, f"MLflow at {self.shown} refused access; {advice}.")
        if isinstance(error, MlflowException) and error.error_code in LASTING:
            advice = "if something was deleted there, restore it, or set a new rerunToken to search again"
            return JobError(Reason.REGISTRY_UNUSABLE, f"MLflow at {self.shown} answered: {text[:300]}; {advice}.")
        cause = "no connection" if "NewConnectionError" in text or "NameResolutionError" in text else text[:300]
        message = f"Cannot use MLflow at {self.shown} ({cause}); check registry.trackingUri, and that the server is up."
        return JobError(Reason.REGISTRY_UNAVAILABLE, message)
