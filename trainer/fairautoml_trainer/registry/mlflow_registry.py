"""The pipeline's registry, on MLflow."""

import logging
import os
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, Self

from fairautoml_api.errors import JobError
from fairautoml_api.pod_link import PINNED_VARIABLE, REQUEST_VARIABLE
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.spec import FairnessSpec, JobSpec
from fairautoml_api.status import Usage

from ..audit.card.schema import IncumbentReport
from ..audit.gate import refusal
from ..audit.incumbents import MAY_HAVE_SEEN, StoredModel
from ..audit.outside_model import OutsideModel
from ..audit.result import FailedSearch, Result
from ..data.layout import DataObject
from ..data.sets import DataFacts, Sets
from ..search.history import Proposal
from ..search.loop import Findings
from ..serving.grammar import casefold
from . import Registry, tags
from .checkpoints import Checkpoints
from .key import run_key, settings_key
from .packaging import NotLoaded, any_model, load_model, log_model
from .permit import Permit
from .publish import Publisher
from .runs import Runs
from .server import FAILURES, Server
from .standing import report_retest
from .versions import Versions

logger = logging.getLogger(__name__)


class MlflowRegistry(Registry):
    def __init__(self, job: FairAutoMLJob, server: Server, permit: Permit, variant: str = "") -> None:
        """`variant` tells apart results of the same inputs that are each to have a version."""
        self.job, self.server, self._variant, self._key = job, server, variant, ""
        self.runs, self.versions = Runs(job, server), Versions(job, server.client, permit)
        self._request_tags = tags.request_tags(job, os.environ.get(REQUEST_VARIABLE) or uuid.uuid4().hex)
        self._checkpoints, self._patiently, self._run_id = Checkpoints(self.runs), server.patiently, ""
        self._publisher = Publisher(job, self.runs, self.versions, permit, self._request_tags)

    @classmethod
    @contextmanager
    def opened(cls, job: FairAutoMLJob, permit: Permit | None = None, variant: str = "") -> Iterator[Self]:
        server = Server.of(job.spec.registry, job.spec.data.s3)
        logger.info("Checking the registry at %s", server.shown)
        with server.session():
            server.check_support()
            registry = cls(job, server, permit or Permit(), variant)
            registry.versions.check_ownership()
            registry.runs.close_abandoned()
            yield registry

    def pinned_result(self) -> Result | None:
        if PINNED_VARIABLE not in os.environ:
            return None
        return self._fitting_result(self.runs.pinned_keys() or filter(None, [self.versions.pinned_key()]))

    def last_loss(self) -> str | None:
        return self.versions.latest_tags().get(tags.LOSS_NAME)

    def incumbents(self, facts: DataFacts) -> Iterator[StoredModel]:
        key, holding = self._key_of(facts), self.versions.holding()
        distinct = {version.version: version for version in holding.values() if version.tags.get(tags.KEY) != key}
        return (self._patiently(partial(self._stored, version)) for version in distinct.values())

    def _stored(self, version: Any) -> StoredModel:
        report = IncumbentReport(alias="", version=str(version.version))
        report.same_settings = version.tags.get(tags.SETTINGS) == settings_key(self.job)
        if tags.SPLIT_SCHEME not in version.tags:
            report.not_comparable = f"no FairAutoMLJob made it, {MAY_HAVE_SEEN} (spec.incumbent can say otherwise)"
        elif casefold(version.tags.get(tags.TARGET, "")) != casefold(self.job.spec.data.target):
            report.not_comparable = "it predicts another column"
        else:
            try:
                model = load_model(self.server, self.job.model_name, f"models:/{version.name}/{version.version}")
                return StoredModel(report, model, version.tags[tags.SPLIT_SCHEME], version.tags.get(tags.VERDICT))
            except NotLoaded as error:
                report.not_comparable = f"it did not load ({error})"
        return StoredModel(report)

    def note_incumbents(self, reports: list[IncumbentReport]) -> list[IncumbentReport]:
        holding, known = self.versions.holding(), {each.version: each for each in reports}
        numbers = {alias: str(version.version) for alias, version in holding.items()}
        reports = [
            known[number].model_copy(update={"alias": alias}) for alias, number in numbers.items() if number in known
        ]
        for each in {own.version: own for own in reports}.values():
            self._patiently(partial(report_retest, self.server.client, self.job.model_name, each))
        return reports

    def outside_model(self, uri: str, spec: JobSpec) -> AbstractContextManager[OutsideModel]:
        return any_model(uri, spec)

    def earlier_result(self, facts: DataFacts, with_model: bool) -> Result | None:
        result = self._fitting_result(
            run_key(self.job, facts.fingerprint + self._variant, aim) for aim in (False, True)
        )
        with suppress(NotLoaded):  # then nothing shows that an incumbent is better
            if result and with_model and result.evidence.model_uri:
                return replace(result, model=load_model(self.server, self.job.model_name, result.evidence.model_uri))
        return result

    def _key_of(self, facts: DataFacts) -> str:
        return run_key(self.job, facts.fingerprint + self._variant, self.job.spec.fairness.aims_at_confirmed)

    def _fitting_result(self, keys: Iterable[str]) -> Result | None:
        """The result of a search with this job's aim, or else one that passes its gate."""
        fairness, found = self.job.spec.fairness, [(key, own) for key in keys if (own := self._result_with(key))]
        alike = (each for each in found if _aims_at_confirmed(each[1]) == fairness.aims_at_confirmed)
        passing = (each for each in found if not refusal(each[1].evidence, fairness))
        self._key, result = next(chain(alike, passing), ("", None))
        if result:
            logger.info("These inputs have a result already; a new rerunToken would search again")
            self._checkpoints.discard(self._key)
        return result

    def _result_with(self, key: str) -> Result | None:
        versions = self.versions.with_key(key)
        run_id = versions[0].run_id if versions else self.runs.finished_with(key, self.versions.model_identity())
        return self.runs.result(run_id) if run_id else None

    @contextmanager
    def new_run(self, facts: DataFacts, parts: list[DataObject]) -> Iterator[None]:
        self._key, checkpoints = self._key_of(facts), self._checkpoints
        identity = tags.search_tags(self.job, self._key, facts) | self._request_tags
        with self.runs.started(identity, parts) as self._run_id:
            try:
                with checkpoints.written_to(self._run_id):
                    yield
            except JobError as error:
                if isinstance(error, FailedSearch):
                    error.card.lineage.run_id = self._run_id
                    self._patiently(partial(self.runs.log_card, error.card))
                if checkpoints.is_finished:  # with more memory, say, the same key must search afresh
                    checkpoints.discard(self._key)
                raise
        checkpoints.discard(self._key)

    def starting_point(self, sets: Sets) -> tuple[Findings, Proposal | None]:
        if findings := self._checkpoints.furthest(self._key, sets.problem, sets.facts.past_rows):
            logger.info("Going on from a checkpoint of %d trials", len(findings.history.trials))
        return findings or super().starting_point(sets)[0], self.versions.last_winner(sets.facts)

    def checkpoint(self, findings: Findings) -> None:
        self._checkpoints.latest = findings.copy()

    def keep_trials(self, findings: Findings) -> None:
        self.checkpoint(findings)
        try:
            self._patiently(partial(self._checkpoints.write, self._run_id))
        except FAILURES as error:  # the chosen model alone may still get through
            logger.warning("The finished search has no checkpoint (%s)", type(error).__name__)
        began = time.time() - findings.seconds  # fixed here, as MLflow takes a metric twice unless its time is equal
        self._patiently(lambda: self.runs.log_trials(self._run_id, findings.history, began))

    def keep_result(self, result: Result) -> Result:
        run_id, evidence, card = self._run_id, result.evidence.model_copy(), result.card.model_copy(deep=True)
        self._patiently(lambda: self.runs.log_verdict(run_id, evidence))  # first, so that no audit goes uncounted
        if model := result.model:
            evidence.model_uri = self._patiently(lambda: log_model(self.runs.client, run_id, model, evidence))
        card.lineage.run_id, card.lineage.model_uri = run_id, evidence.model_uri
        result = replace(result, evidence=evidence, card=card)
        result = replace(result, card=self._patiently(lambda: self._publisher.decided_card(result)))
        self._patiently(lambda: self.runs.log_result(result))
        return result

    def register(self, result: Result) -> Result:
        result = self._patiently(lambda: self._publisher.publish(self._key, result))
        if PINNED_VARIABLE in os.environ:
            self._patiently(lambda: self.runs.pin(result.outcome.run_id or ""))
        requests = {run.data.tags.get(tags.REQUEST) for run in self._patiently(lambda: self.runs.with_key(self._key))}
        if requests == {self._request_tags[tags.REQUEST]}:  # from this the operator counts what it missed of its pods
            result.outcome.whole_search = Usage(trials=result.evidence.trials, spend=result.evidence.spend)
        return result


def _aims_at_confirmed(result: Result) -> bool:
    return FairnessSpec.model_validate(result.card.lineage.spec["fairness"]).aims_at_confirmed
