"""An alias moves only on news: a new version, or an edit of the manifest. Until then, what a person did stands."""

import os
from contextlib import suppress
from typing import Literal

import mlflow

from fairautoml_api.base import digest
from fairautoml_api.pod_link import SCHEDULE_VARIABLE
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.status import StatusModel

from . import tags
from .permit import Permit
from .server import tolerating


class _Handled(StatusModel):
    """What one job, or all of a schedule's, last acted on. It is a tag on the registered model."""

    format_version: Literal[1] = 1
    resource: str
    manifest: str
    version: int = 0
    """The highest so far."""


class Alias:
    def __init__(self, client: mlflow.MlflowClient, job: FairAutoMLJob, permit: Permit) -> None:
        self._client, self._permit, self._model, self._name = client, permit, job.model_name, job.spec.registry.alias
        self._resource = f"{job.metadata.namespace}/{os.environ.get(SCHEDULE_VARIABLE) or job.metadata.name}"
        self._tag = f"{tags.HANDLED}.{digest(self._resource)}"
        settings = job.spec.outcome_settings()
        settings.pop("registry", None)  # the way to the server may differ between a pod and a laptop
        self._manifest = digest([settings, self._name])

    def follow(self, version: int | None, may_move: bool) -> None:
        """Takes note of a run's result, and points the alias at its version if that is news."""
        with tolerating("RESOURCE_DOES_NOT_EXIST"):  # a run without a version may have no model either
            last = self._last()
            highest = max(version or 0, last.version if last else 0)
            if last == (now := _Handled(resource=self._resource, manifest=self._manifest, version=highest)):
                return
            self._permit.obtain()
            if version and may_move:
                if last:  # so that a revert is news even if this trainer is killed after the move
                    self._store(last.model_copy(update={"manifest": ""}))
                self._client.set_registered_model_alias(self._model, self._name, str(version))
            self._store(now)

    def _last(self) -> _Handled | None:
        text = self._client.get_registered_model(self._model).tags.get(self._tag, "")
        with suppress(ValueError):
            return _Handled.model_validate_json(text)
        return None

    def _store(self, handled: _Handled) -> None:
        self._client.set_registered_model_tag(self._model, self._tag, handled.model_dump_json(by_alias=True))
