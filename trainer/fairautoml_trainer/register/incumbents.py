"""Judges the versions that hold the job's alias and champion, on the audit rows that they provably never saw."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fairautoml_api.resource import FairAutoMLJob

from ..audit.gate import shortcoming
from ..audit.groups import MIN_REPORTED_PEOPLE
from ..audit.judging import Observations, UnreadableAnswers, decisions_of, judge
from ..card.schema import HolderReport
from ..data.dataset import Dataset
from ..data.seen import SeenRows
from ..extensions import extension_packages
from ..prepare import Prepared
from ..serving.grammar import fold
from ..serving.model import FairModel
from . import tags
from .key import settings_key
from .packaging import MODEL_FOLDER
from .runs import Runs
from .versions import Versions

CHAMPION = "champion"
_CAME_LATER = "it got the alias after the table was read"
_MAY_HAVE_SEEN = "so it may have been trained on these audit rows"


def recalled(job: FairAutoMLJob, versions: Versions, runs: Runs, run_id: str) -> list[HolderReport]:
    """Without the table: what the run's card says of the versions that hold the aliases now."""
    known, reports = {report.version: report for report in runs.card(run_id).holders}, []
    for alias, version in _holding(job, versions, run_id).items():
        unknown = HolderReport(alias=alias, version=str(version.version), not_comparable=_CAME_LATER)
        reports.append(known.get(unknown.version, unknown).model_copy(update={"alias": alias, "replaced": False}))
    return reports


def _holding(job: FairAutoMLJob, versions: Versions, run_id: str) -> dict[str, Any]:
    holding = versions.holding([job.spec.registry.alias, CHAMPION])
    return {alias: version for alias, version in holding.items() if version.run_id != run_id}


class _NotComparable(Exception):
    pass


@dataclass(frozen=True)
class _Answers:
    rows: np.ndarray
    """Places among the audit rows."""
    observations: Observations


@dataclass
class Incumbents:
    job: FairAutoMLJob
    prepared: Prepared
    runs: Runs
    versions: Versions
    _answers: dict[str, _Answers | str] = field(default_factory=dict)
    """By version: or why there are none."""

    def examine(self, dataset: Dataset, run_id: str) -> None:
        """Before the search, which needs the memory that the whole table takes."""
        for version in _holding(self.job, self.versions, run_id).values():
            if str(version.version) not in self._answers:
                try:
                    self._answers[str(version.version)] = self._answers_of(version, dataset, run_id)
                except _NotComparable as why:
                    self._answers[str(version.version)] = str(why)

    def reports(self, run_id: str, model_uri: str | None) -> list[HolderReport]:
        """This run's own version is left out."""
        holding, new = _holding(self.job, self.versions, run_id), None
        if model_uri and holding:
            try:
                with self._opened(model_uri, run_id) as folder:
                    new = self._decisions(FairModel.load(folder, extension_packages()), slice(None))
            except _NotComparable:  # then nothing shows that an incumbent is better
                pass
        return [self._report(alias, version, new) for alias, version in holding.items()]

    def _report(self, alias: str, version: Any, new: np.ndarray | None) -> HolderReport:
        report = HolderReport(alias=alias, version=str(version.version))
        answers = self._answers.get(report.version, _CAME_LATER)
        if isinstance(answers, str):
            report.not_comparable = answers
            return report
        policy, own = self.prepared.unseen.policy, answers.observations
        audit = judge(own, policy)
        report.loss, report.verdict, report.constraints = audit.loss, audit.verdict, audit.constraints
        report.rows, report.passes = len(answers.rows), shortcoming(audit, self.job.spec.fairness) is None
        report.same_settings = version.tags.get(tags.SETTINGS) == settings_key(self.job)
        if new is not None:
            report.new_loss = policy.loss(own.sample, new[answers.rows])
            report.clearly_better = policy.loss.clearly_beats(own.sample, own.decisions, new[answers.rows])
        return report

    def _answers_of(self, version: Any, dataset: Dataset, run_id: str) -> _Answers:
        spec, unseen = self.job.spec, self.prepared.unseen
        if tags.SPLIT_SCHEME not in version.tags:
            raise _NotComparable(f"no FairAutoMLJob made it, {_MAY_HAVE_SEEN}")
        if fold(version.tags.get(tags.TARGET, "")) != fold(spec.data.target):
            raise _NotComparable("it predicts another column")
        with self._opened(f"models:/{version.name}/{version.version}", run_id) as folder:
            model = FairModel.load(folder, extension_packages())
            if (seen := SeenRows.load(folder, version.tags[tags.SPLIT_SCHEME], spec)) is None:
                raise _NotComparable(f"it has no record of its rows, {_MAY_HAVE_SEEN}")
            rows = np.flatnonzero(seen.never_seen(dataset, spec)[dataset.split.audit])
            if not seen.is_enough(len(rows), len(unseen.sample)) or self._is_thin(rows):
                advice = "" if spec.data.id_column else " (data.idColumn would follow them through any change)"
                raise _NotComparable(
                    f"its rows have changed, gone or been split in another way{advice}, {_MAY_HAVE_SEEN}"
                )
            reads = not set(map(fold, model.columns)).isdisjoint(map(fold, spec.fairness.attributes))
            return _Answers(rows, Observations(unseen.sample.take(rows), self._decisions(model, rows), reads))

    def _is_thin(self, rows: np.ndarray) -> bool:
        unseen = self.prepared.unseen
        sample = unseen.sample.take(rows)
        has_outcomes = sample.has_outcome is None or sample.has_outcome.any()
        return not has_outcomes or any(
            c.rows_by_group(sample).min() < MIN_REPORTED_PEOPLE for c in unseen.policy.constraints
        )

    def _decisions(self, model: FairModel, rows: np.ndarray | slice) -> np.ndarray:
        unseen = self.prepared.unseen
        return decisions_of(model.predict(raw := unseen.raw.iloc[rows]), unseen.policy.loss.target, len(raw))

    @contextmanager
    def _opened(self, model_uri: str, run_id: str) -> Iterator[Path]:
        """The model's data, for our own code to read. Its own would run here, with this namespace's credentials."""
        with tempfile.TemporaryDirectory() as scratch:
            if (folder := self.runs.fetch(model_uri, Path(scratch), run_id)) is None:
                raise _NotComparable("it did not load, as its files are gone")
            try:
                yield folder / MODEL_FOLDER
            except (_NotComparable, UnreadableAnswers) as error:
                raise _NotComparable(str(error)) from None
            except Exception as error:  # its text can quote the rows
                raise _NotComparable(f"it did not load, or did not take these rows ({type(error).__name__})") from None
