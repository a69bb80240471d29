"""Finds the MLflow server, and turns its failures into reasons."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import mlflow
from botocore.exceptions import BotoCoreError, ClientError
from mlflow.exceptions import MlflowException
from requests import RequestException
from sqlalchemy.exc import SQLAlchemyError

from fairautoml_api.errors import JobError
from fairautoml_api.spec import RegistrySpec
from fairautoml_api.status import Reason

EMBEDDED_FOLDER = Path(".fairautoml")


@dataclass(frozen=True)
class Server:
    uri: str
    artifact_root: str | None = None

    @classmethod
    def of(cls, spec: RegistrySpec) -> "Server":
        if uri := spec.tracking_uri or os.environ.get("MLFLOW_TRACKING_URI"):
            return cls(uri)
        folder = EMBEDDED_FOLDER.resolve()
        folder.mkdir(exist_ok=True)
        return cls(f"sqlite:///{folder / 'mlflow.db'}", (folder / "artifacts").as_uri())

    @property
    def shown(self) -> str:
        return without_credentials(self.uri)

    @contextmanager
    def session(self) -> Iterator[mlflow.MlflowClient]:
        for name in ("mlflow", "alembic", "urllib3"):
            logging.getLogger(name).setLevel(logging.ERROR)
        # Both, as an inherited registry URI would win over the tracking URI.
        mlflow.set_tracking_uri(self.uri)
        mlflow.set_registry_uri(self.uri)
        try:
            yield mlflow.MlflowClient(self.uri, self.uri)
        except (MlflowException, RequestException, SQLAlchemyError, BotoCoreError, ClientError) as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> JobError:
        text = " ".join(without_credentials(str(error)).split())
        if "Invalid Host header" in text:
            advice = "use the Service's full .svc.cluster.local name, or add this one to MLFLOW_SERVER_ALLOWED_HOSTS"
            return JobError(Reason.REGISTRY_UNAVAILABLE, f"MLflow refuses to be called as {self.shown}; {advice}.")
        if re.search(r"UNAUTHENTICATED|PERMISSION_DENIED|error code 40[13]|40[13] Client Error", text):
            advice = "check MLFLOW_TRACKING_TOKEN, or _USERNAME and _PASSWORD (in a cluster, in registry.secretName)"
            return JobError(Reason.ACCESS_DENIED, f"MLflow at {self.shown} refused access; {advice}.")
        cause = "no connection" if "NewConnectionError" in text or "NameResolutionError" in text else text[:300]
        message = f"Cannot use MLflow at {self.shown} ({cause}); check registry.trackingUri, and that the server is up."
        return JobError(Reason.REGISTRY_UNAVAILABLE, message)


def without_credentials(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://", text)
