"""The registered model, its versions and its alias."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import mlflow
from mlflow.exceptions import MlflowException

from fairautoml_api.errors import JobError
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.status import Reason

from . import tags


@contextmanager
def _tolerating(error_code: str) -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        if error.error_code != error_code:
            raise


class Versions:
    def __init__(self, client: mlflow.MlflowClient, job: FairAutoMLJob) -> None:
        self._client, self._job, self._name = client, job, job.model_name

    def check_ownership(self) -> None:
        with _tolerating("RESOURCE_DOES_NOT_EXIST"):
            owner = self._client.get_registered_model(self._name).tags.get(tags.NAMESPACE)
            if owner != self._job.metadata.namespace and not self._job.spec.registry.allow_foreign_model:
                whose = f"belongs to the namespace {owner!r}" if owner else "was not made by a FairAutoMLJob"
                advice = "set another registry.modelName, or set registry.allowForeignModel to true"
                raise JobError(Reason.INVALID_SPEC, f"The registered model {self._name!r} {whose}; {advice}.")

    def last_loss(self) -> str | None:
        query = f"name = '{self._name}'"
        latest = self._client.search_model_versions(query, max_results=1, order_by=["version_number DESC"])
        return latest[0].tags.get(tags.LOSS_NAME) if latest else None

    def with_key(self, key: str) -> list[Any]:
        """Lowest number first."""
        found = self._client.search_model_versions(f"name = '{self._name}' and tags.`{tags.KEY}` = '{key}'")
        return sorted(found, key=lambda version: int(version.version))

    def add(self, model_uri: str, run_id: str, version_tags: dict[str, str], description: str) -> Any:
        """Returns the version that holds the key. MLflow cannot compare-and-set, so of two the lower one wins."""
        with _tolerating("RESOURCE_ALREADY_EXISTS"):
            self._client.create_registered_model(self._name, {tags.NAMESPACE: self._job.metadata.namespace})
        self.check_ownership()
        model_id = model_uri.removeprefix("models:/")
        self._client.create_model_version(
            self._name, model_uri, run_id, version_tags, description=description, model_id=model_id
        )
        winner, *losers = self.with_key(version_tags[tags.KEY])
        for loser in losers:
            if loser.run_id == run_id:
                with _tolerating("RESOURCE_DOES_NOT_EXIST"):
                    self._client.delete_model_version(self._name, loser.version)
        return winner

    def holding(self, aliases: list[str]) -> dict[str, Any]:
        """The version behind each of these aliases that is set."""
        with _tolerating("RESOURCE_DOES_NOT_EXIST"):
            numbers = self._client.get_registered_model(self._name).aliases
            return {
                alias: self._client.get_model_version(self._name, numbers[alias])
                for alias in aliases
                if alias in numbers
            }
        return {}

    def set_tag(self, version: Any, name: str, value: str | None) -> None:
        if value is not None:
            self._client.set_model_version_tag(self._name, version.version, name, value)
        elif name in version.tags:
            self._client.delete_model_version_tag(self._name, version.version, name)

    def holds_alias(self, version: Any) -> bool:
        return self._job.spec.registry.alias in self._client.get_model_version(self._name, version.version).aliases

    def point_alias_at(self, version: str) -> None:
        self._client.set_registered_model_alias(self._name, self._job.spec.registry.alias, version)
