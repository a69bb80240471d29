"""The registered model, its versions and its alias."""

import json
from contextlib import suppress
from typing import Any

import mlflow

from fairautoml_api.errors import invalid_spec
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.spec import JobSpec, RegistrySpec
from fairautoml_api.spec.registry import CHAMPION

from ..data.sets import DataFacts
from ..data.split import goes_on_from
from ..search.history import Proposal
from . import tags
from .key import pin_key
from .permit import Permit
from .server import tolerating

_LONGEST_NAME = 256


def check_owner(model: Any, namespace: str, registry: RegistrySpec) -> None:
    if (owner := model.tags.get(tags.NAMESPACE)) != namespace and not registry.allow_foreign_model:
        whose = f"belongs to the namespace {owner!r}" if owner else "was not made by a FairAutoMLJob"
        advice = "set another registry.modelName, or set registry.allowForeignModel to true"
        raise invalid_spec(f"The registered model {model.name!r} {whose}; {advice}.")


class Versions:
    def __init__(self, job: FairAutoMLJob, client: mlflow.MlflowClient, permit: Permit) -> None:
        self._client, self._job, self._name, self._permit = client, job, job.model_name, permit
        if len(self._name) > _LONGEST_NAME:
            message = f"The model's name, NAMESPACE.NAME, is over MLflow's {_LONGEST_NAME} characters"
            raise invalid_spec(f"{message}; set a shorter registry.modelName.")

    def check_ownership(self) -> None:
        with tolerating("RESOURCE_DOES_NOT_EXIST"):
            check_owner(self._model(), self._job.metadata.namespace, self._job.spec.registry)

    def _model(self) -> Any:
        with tolerating("PERMISSION_DENIED"):
            return self._client.get_registered_model(self._name)
        self._create_model()  # a server that denies by default refuses to say that there is none
        return self._client.get_registered_model(self._name)

    def _create_model(self) -> None:
        with tolerating("RESOURCE_ALREADY_EXISTS"):
            self._client.create_registered_model(self._name, {tags.NAMESPACE: self._job.metadata.namespace})

    def model_identity(self) -> str | None:
        """Tells the registered model from one of the same name that was deleted."""
        with tolerating("RESOURCE_DOES_NOT_EXIST"):
            return str(self._model().creation_timestamp)
        return None

    def pinned_key(self) -> str | None:
        """The key of the latest version that a pod made for this resource and these settings."""
        own = self._job.metadata
        query = f"name = '{self._name}' and tags.`{tags.RESOURCE}` = '{own.name}'"
        for version in self._client.search_model_versions(query, order_by=["version_number DESC"]):
            with suppress(KeyError, ValueError):  # a long spec is cut short
                spec = JobSpec.model_validate_json(version.tags[tags.SPEC])
                is_ours = tags.IMAGE in version.tags and version.tags[tags.NAMESPACE] == own.namespace
                if is_ours and pin_key(self._job.model_copy(update={"spec": spec})) == pin_key(self._job):
                    return version.tags[tags.KEY]
        return None

    def last_winner(self, facts: DataFacts) -> Proposal | None:
        """The latest version's configuration, if only the rows are new. Under another split, it may have been chosen
        on what are now audit rows."""
        latest = self.latest_tags()
        with suppress(KeyError, ValueError, TypeError):
            is_comparable = goes_on_from(latest[tags.SPLIT_SCHEME], facts.split_scheme)
            is_new = latest[tags.FINGERPRINT] != facts.fingerprint
            if is_comparable and is_new and latest[tags.TARGET] == self._job.spec.data.target:
                return Proposal(latest[tags.LEARNER], dict(json.loads(latest[tags.CONFIG])))
        return None

    def latest_tags(self) -> dict[str, str]:
        query = f"name = '{self._name}'"
        latest = self._client.search_model_versions(query, max_results=1, order_by=["version_number DESC"])
        return latest[0].tags if latest else {}

    def with_key(self, key: str) -> list[Any]:
        """Lowest number first."""
        found = self._client.search_model_versions(f"name = '{self._name}' and tags.`{tags.KEY}` = '{key}'")
        return sorted(found, key=lambda version: int(version.version))

    def winner(self, key: str) -> Any:
        """MLflow cannot compare-and-set, so of a key's versions the lowest wins. The others are deleted by whoever
        sees them, as their makers may have been killed; but not one that a person has given an alias."""
        winner, *losers = self.with_key(key) or [None]
        for loser in losers:
            with tolerating("RESOURCE_DOES_NOT_EXIST"):
                if not self._client.get_model_version(self._name, loser.version).aliases:
                    self._client.delete_model_version(self._name, loser.version)
        return winner

    def add(self, model_uri: str, run_id: str, version_tags: dict[str, str], description: str) -> Any:
        """Returns the version that holds the key, which may be another attempt's."""
        self._permit.obtain()
        self._create_model()
        self.check_ownership()
        model_id = model_uri.removeprefix("models:/")
        self._client.create_model_version(
            self._name, model_uri, run_id, version_tags, description=description, model_id=model_id
        )
        return self.winner(version_tags[tags.KEY])

    def holding(self) -> dict[str, Any]:
        """Returns the versions behind the job's alias and champion, where those are set."""
        with tolerating("RESOURCE_DOES_NOT_EXIST"):
            numbers = self._client.get_registered_model(self._name).aliases
            aliases = (alias for alias in (self._job.spec.registry.alias, CHAMPION) if alias in numbers)
            return {alias: self._client.get_model_version(self._name, numbers[alias]) for alias in aliases}
        return {}

    def set_tag(self, version: Any, name: str, value: str | None) -> None:
        if value is not None:
            self._client.set_model_version_tag(self._name, version.version, name, value)
        elif name in version.tags:
            self._client.delete_model_version_tag(self._name, version.version, name)
