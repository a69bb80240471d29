"""Judges the versions that hold the job's alias and champion, on the audit rows that they provably never saw."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fairautoml_api.spec import JobSpec
from fairautoml_api.status import VERDICTS

from ..data.dataset import Dataset
from ..data.seen import SeenRows
from ..data.sets import Sets
from ..fairness.estimates import MIN_REPORTED_PEOPLE
from ..samples import Predictions
from ..serving.grammar import casefold
from ..serving.model import FairModel
from .answers import predictions_of
from .card.schema import IncumbentReport
from .gate import shortcoming
from .judging import Observations, judge

MAY_HAVE_SEEN = "so it may have been trained on these audit rows"


@dataclass(frozen=True)
class StoredModel:
    report: IncumbentReport
    """Says why, if there is no model."""
    model: FairModel | None = None
    split_scheme: str = ""
    verdict: str | None = None
    """The one that it was registered with."""


class Incumbents:
    def __init__(self, stored: Iterable[StoredModel], dataset: Dataset, sets: Sets, spec: JobSpec) -> None:
        """Judges them at once, so that the whole table need not be kept through the search."""
        self._audit_set, self._spec, self._reports = sets.audit_set, spec, list[IncumbentReport]()
        self._is_cross_fitted = sets.evidence == "CrossFitted"
        self._answers: list[tuple[IncumbentReport, np.ndarray, Predictions]] = []
        for each in stored:
            self._reports.append(report := each.report)
            try:
                report.not_comparable = report.not_comparable or self._judge(each, dataset)
            except Exception as error:  # its text can quote the rows
                report.not_comparable = (
                    f"it did not take these rows, or answers in other labels ({type(error).__name__})"
                )

    @property
    def are_comparable(self) -> bool:
        return bool(self._answers)

    def beside(self, model: FairModel | None) -> list[IncumbentReport]:
        """Returns their reports, with how each compares to the new model on the same rows."""
        loss = self._audit_set.policy.loss
        for report, rows, theirs in self._answers:
            if model:
                sample, new = self._audit_set.sample.take(rows), loss.reads(self._ask(model, rows))
                report.new_loss = loss(sample, new)
                report.clearly_better = loss.clearly_beats(sample, loss.reads(theirs), new)
        return self._reports

    def _judge(self, stored: StoredModel, dataset: Dataset) -> str | None:
        """Fills in the report, or returns why it cannot."""
        model, report, spec, policy = stored.model, stored.report, self._spec, self._audit_set.policy
        if model is None or (seen := SeenRows.from_bytes(model.seen_rows, stored.split_scheme, spec)) is None:
            return f"it has no record of its rows, {MAY_HAVE_SEEN}"
        rows = np.flatnonzero(seen.never_seen(dataset, spec)[dataset.split.audit])
        sample = self._audit_set.sample.take(rows)
        smallest_group = min(constraint.rows_by_group(sample).min() for constraint in policy.constraints)
        is_enough = seen.is_enough(len(rows), len(self._audit_set.sample)) and smallest_group >= MIN_REPORTED_PEOPLE
        if not is_enough or not len(sample.outcomes):
            advice = "" if spec.data.id_column else " (data.idColumn would follow them through any change)"
            return f"its rows have changed, gone or been split in another way{advice}, {MAY_HAVE_SEEN}"
        reads = not set(map(casefold, model.columns)).isdisjoint(map(casefold, spec.fairness.attributes))
        audit = judge(Observations(sample, predictions := self._ask(model, rows), reads), policy)
        report.loss, report.verdict, report.constraints = audit.loss, audit.verdict, audit.constraints
        gate = spec.fairness
        # Audit rows that are too few to give a verdict can refute the one that it had, and no more.
        if self._is_cross_fitted and stored.verdict in VERDICTS[: VERDICTS.index(gate.minimum_verdict) + 1]:
            gate = gate.model_copy(update={"minimum_verdict": "Inconclusive"})
        report.rows, report.passes = len(rows), shortcoming(audit, gate) is None
        self._answers.append((report, rows, predictions))
        return None

    def _ask(self, model: FairModel, rows: np.ndarray) -> Predictions:
        return predictions_of(model, self._audit_set.raw.iloc[rows], self._audit_set.policy)
