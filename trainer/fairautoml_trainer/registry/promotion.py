"""Points a release's alias, on news alone, and remembers which version had it when."""

import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

from fairautoml_api.base import digest
from fairautoml_api.errors import JobError, invalid_spec
from fairautoml_api.release_status import ReleasedVersion
from fairautoml_api.resource import FairAutoMLRelease
from fairautoml_api.status import VERDICTS, Reason, StatusModel

from ..audit.card import page
from ..audit.card.schema import Card
from ..monitor.spans import moment
from . import tags
from .permit import Permit
from .server import Server, tolerating
from .versions import check_owner

_MOST_TURNS = 100


class _Released(StatusModel):
    """What one release last acted on. It is a tag on the registered model."""

    format_version: Literal[1] = 1
    resource: str
    manifest: str = ""
    turns: list[tuple[str, float]] = []
    """Each version that has had the alias, and from when."""


@dataclass
class Promotion:
    release: FairAutoMLRelease
    server: Server
    permit: Permit
    now: float

    def __post_init__(self) -> None:
        self._client, self._name, self._alias = (
            self.server.client,
            self.release.model_name,
            self.release.spec.registry.alias,
        )
        self._tag, self._record = (
            f"{tags.RELEASE}.{digest(self.release.full_name)}",
            _Released(resource=self.release.full_name),
        )

    def carry_out(self) -> tuple[Any, JobError | None]:
        """Returns the version that has the alias, if any, and what is amiss. A refusal leaves that version in use."""
        spec, model, fault = self.release.spec, self._model(), None
        with suppress(ValueError):
            self._record = _Released.model_validate_json(model.tags.get(self._tag, ""))
        stored, number = self._record.model_copy(deep=True), str(model.aliases.get(self._alias, ""))
        manifest, asked = digest([spec.version, self._alias, spec.rerun_token]), str(spec.version or "")
        self._turn_to(number)
        try:
            if asked and manifest != stored.manifest:
                self._promote(self._admitted(asked))
                self._turn_to(number := asked)
            elif asked and asked != number:
                raise self._drift(self._version(asked), number)
            self._record.manifest = manifest
            if not number:
                advice = "set spec.version, or point it in MLflow"
                raise JobError(Reason.VERSION_NOT_FOUND, f"{self._name} has no alias @{self._alias}; {advice}.")
        except JobError as error:
            if error.reason == Reason.OPERATOR_UNAVAILABLE:
                raise
            fault = error
        if self._record != stored:
            self._store(self._record)
        return self._version(number) if number else None, fault

    def periods_of(self, version: Any) -> list[tuple[float, float]]:
        """The first version that a release knows of has all the traffic before it too."""
        turns = [*self._record.turns, ("", math.inf)]
        if len(turns) <= _MOST_TURNS:
            turns[0] = turns[0][0], -math.inf
        return [(start, end) for (own, start), (_, end) in pairwise(turns) if own == str(version.version)]

    @property
    def in_use_since(self) -> float:
        return self._record.turns[-1][1]

    def predecessor(self) -> Any:
        """The version that had the alias before, if there is one."""
        for number, _ in self._record.turns[-2:-1]:
            with tolerating("RESOURCE_DOES_NOT_EXIST"):
                return self._client.get_model_version(self._name, number)
        return None

    def describe(self, version: Any) -> ReleasedVersion:
        number, own = str(version.version), version.tags
        return ReleasedVersion(
            name=self._name,
            version=number,
            uri=f"models:/{self._name}/{number}",
            storage_uri=self._client.get_model_version_download_uri(self._name, number),
            tracking_uri=self.server.shown,
            verdict=own[tags.VERDICT] if own.get(tags.VERDICT) in VERDICTS else None,
            standing=own.get(tags.STANDING),
            released_at=own.get(tags.RELEASED_AT),
            revision=own.get(tags.RELEASED_REVISION),
        )

    def card_of(self, version: Any) -> Card | None:
        """Of the job that trained the model, if one did and its run is still there. A person may have registered it."""
        run_id = version.run_id
        with tolerating("RESOURCE_DOES_NOT_EXIST"):
            if version.source.startswith("models:/m-"):
                run_id = self._client.get_logged_model(version.source.removeprefix("models:/")).source_run_id
            if run_id and tags.KEY in (run := self._client.get_run(run_id)).data.tags:
                with self.server.fetched(f"{run.info.artifact_uri}/{page.DATA}", self._name) as path:
                    if path:
                        return Card.model_validate_json(path.read_bytes())
                raise JobError(
                    Reason.VERSION_NOT_PASSED, f"The run behind version {version.version} has no model card."
                )
        return None

    def _model(self) -> Any:
        with tolerating("RESOURCE_DOES_NOT_EXIST"):
            model = self._client.get_registered_model(self._name)
            check_owner(model, self.release.metadata.namespace, self.release.spec.registry)
            return model
        advice = "correct registry.modelName, or wait for its job"
        raise JobError(Reason.VERSION_NOT_FOUND, f"There is no registered model {self._name!r}; {advice}.")

    def _version(self, number: str) -> Any:
        with tolerating("RESOURCE_DOES_NOT_EXIST"):
            return self._client.get_model_version(self._name, number)
        raise JobError(Reason.VERSION_NOT_FOUND, f"{self._name} has no version {number}; correct spec.version.")

    def _admitted(self, number: str) -> Any:
        """A job registers only what passes, so any other version is checked against the run that made its model."""
        version, subject = self._version(number), f"Version {number} of {self._name}"
        if tags.KEY in version.tags:
            has_passed = version.tags.get(tags.VERDICT) in VERDICTS[:-1]
        elif card := self.card_of(version):
            has_passed = bool(card.decision and card.decision.passed)
        elif not (has_passed := self.release.spec.registry.allow_foreign_model):
            advice = "release one that has, or set registry.allowForeignModel to true"
            raise JobError(Reason.VERSION_NOT_PASSED, f"{subject} has passed no job's gate; {advice}.")
        if not has_passed:
            raise JobError(Reason.VERSION_NOT_PASSED, f"{subject} did not pass its gate; release another.")
        owner, registry = version.tags.get(tags.NAMESPACE), self.release.spec.registry
        if owner not in (None, self.release.metadata.namespace) and not registry.allow_foreign_model:
            raise invalid_spec(
                f"{subject} was made in the namespace {owner!r}; set registry.allowForeignModel to true."
            )
        return version

    def _promote(self, version: Any) -> None:
        self.permit.obtain()
        # So that a revert is news even if this pod is killed after the move.
        self._store(self._record.model_copy(update={"manifest": ""}))
        record = {
            tags.RELEASED_AT: moment(self.now),
            tags.RELEASED_BY: f"{self.release.full_name} as @{self._alias}",
            tags.RELEASED_REVISION: self.release.metadata.git_revision,
        }
        for name, value in record.items():
            if value:
                self._client.set_model_version_tag(self._name, version.version, name, value[:256])
            elif name in version.tags:
                self._client.delete_model_version_tag(self._name, version.version, name)
        self._client.set_registered_model_alias(self._name, self._alias, str(version.version))

    def _drift(self, asked: Any, number: str) -> JobError:
        place = f"is on version {number}" if number else "is not set"
        advice = "make spec.version agree, or give spec.rerunToken a new value to point it back"
        message = f"spec.version is {asked.version}, but @{self._alias} of {self._name} {place}; {advice}."
        return JobError(Reason.ALIAS_MOVED, message)

    def _turn_to(self, number: str) -> None:
        """MLflow does not say when a person moved an alias, so that counts from when it is noticed."""
        turns = self._record.turns
        if number and (not turns or turns[-1][0] != number):
            self._record.turns = [*turns, (number, self.now)][-_MOST_TURNS:]

    def _store(self, record: _Released) -> None:
        self._client.set_registered_model_tag(self._name, self._tag, record.model_dump_json(by_alias=True))
