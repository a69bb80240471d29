"""Judges the model in use, and the versions behind the job's alias and champion, on audit rows new to them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from fairautoml_api.spec import JobSpec
from fairautoml_api.status import VERDICTS

from ..data.dataset import Dataset
from ..data.encoding import EncodedTable
from ..data.seen import Arrivals, SeenRows
from ..data.sets import Sets
from ..fairness.constraint import Policy
from ..fairness.estimates import MIN_REPORTED_PEOPLE
from ..losses import Error, ProbabilityLoss
from ..samples import Predictions
from ..search.choice import InUse
from ..serving.grammar import casefold
from ..serving.model import FairModel
from .answers import predictions_of
from .arrivals import judge_arrivals
from .card.changes import changes_by_group
from .card.schema import DECLARED, IncumbentReport
from .card.scores import overall
from .gate import shortcoming
from .judging import Observations, judge

MAY_HAVE_SEEN = "so it may have been trained on these audit rows"
_MOST_ARRIVALS = 200_000
_ROWS_TO_BREAK_A_TIE = 10_000


@dataclass(frozen=True)
class StoredModel:
    report: IncumbentReport
    """Says why, if there is no model."""
    model: FairModel | None = None
    split_scheme: str = ""
    verdict: str | None = None
    """The one that it was registered with."""
    seen: SeenRows | None = None
    arrivals: Arrivals | None = None

    def beside(self, dataset: Dataset, spec: JobSpec) -> "StoredModel":
        """Adds what it knows of this table's rows."""
        with suppress(Exception):  # a record that cannot be read is none
            if self.model and (seen := SeenRows.from_bytes(self.model.seen_rows, self.split_scheme, spec)):
                return replace(self, seen=seen, arrivals=seen.arrivals(dataset, spec))
        return self


@dataclass(frozen=True)
class _Answers:
    report: IncumbentReport
    rows: np.ndarray
    """Among the audit's."""
    predictions: Predictions
    unseen: np.ndarray | None
    """Among those, if it can be judged."""
    policy: Policy


class Incumbents:
    def __init__(self, stored: Iterable[StoredModel], table: EncodedTable, sets: Sets, spec: JobSpec) -> None:
        """Judges them at once, so that the whole table need not be kept through the search."""
        self._audit_set, self._spec, self._reports = sets.audit_set, spec, list[IncumbentReport]()
        self._is_cross_fitted, self._answers = sets.evidence == "CrossFitted", list[_Answers]()
        self.in_use: InUse | None = None
        """On the search's rows: the declared model, or else the champion, or else the alias's version."""
        self.arrivals: dict[str, Arrivals | None] = {}
        """By version; None where the rows that have come since it was trained cannot be told."""
        for each in stored:
            self._reports.append(report := each.report)
            try:
                if each.model:
                    self._add_stored(each, each.model, table, sets)
                    self.arrivals[report.version] = each.arrivals
                if each.model and each.arrivals and each.arrivals.is_new.any():
                    self._judge_on_arrivals(report, each.model, each.arrivals, table)
            except Exception as error:  # its text can quote the rows
                report.not_comparable = (
                    f"it did not take these rows, or answers in other labels ({type(error).__name__})"
                )

    @property
    def are_comparable(self) -> bool:
        return bool(self._answers)

    def add_declared(self, answers: InUse, source: str, reads_attributes: bool) -> None:
        rows, theirs = answers.among(self._audit_set.sample)
        self._reports.append(report := IncumbentReport(alias=DECLARED, version="", source=source))
        policy, unseen = self._audit_set.policy, np.arange(len(rows))
        if theirs.probabilities is None:  # its one decision is all that there is to judge
            loss = Error(policy.loss.target) if isinstance(policy.loss, ProbabilityLoss) else policy.loss
            policy = replace(policy, loss=loss, rule=None)
        if self._are_too_few(rows):
            report.not_comparable = "too few of the audit rows are declared new to it"
        else:
            self._judge(_Answers(report, rows, theirs, unseen, policy), reads_attributes, None)
        is_searched = ~np.isin(answers.places, np.asarray(self._audit_set.sample.places))
        self.in_use = InUse(answers.places[is_searched], answers.predictions.take(is_searched))
        self.in_use = self.in_use if is_searched.any() else None

    def beside(self, model: FairModel | None) -> list[IncumbentReport]:
        """Returns their reports, with how each compares to the new model on the same rows."""
        audit_set = self._audit_set
        if not model or not self._answers:
            return self._reports
        everyone = predictions_of(model, audit_set.raw, audit_set.policy)
        for each in self._answers:
            report, new, loss = each.report, everyone.take(each.rows), each.policy.loss
            report.changes = changes_by_group(audit_set, each.rows, each.predictions.decisions, new.decisions)
            report.changed = report.changes[0].changed.value if report.changes[0].changed else None
            if each.unseen is not None:
                sample, ours = audit_set.sample.take(each.rows[each.unseen]), new.take(each.unseen)
                report.new_loss, report.new_overall = loss.of(sample, ours), overall(sample, loss.target, ours)
                theirs = loss.reads(each.predictions.take(each.unseen))
                report.clearly_better = loss.clearly_beats(sample, theirs, loss.reads(ours))
        return self._reports

    def _add_stored(self, stored: StoredModel, model: FairModel, table: EncodedTable, sets: Sets) -> None:
        """Which decisions change can be said of any rows, but how good they are only of those that it never saw."""
        report, spec, policy, dataset = stored.report, self._spec, self._audit_set.policy, table.dataset
        theirs, unseen = predictions_of(model, self._audit_set.raw, policy), None
        if (seen := stored.seen) is None:
            report.not_comparable = f"it has no record of its rows, {MAY_HAVE_SEEN}"
        else:
            unseen = np.flatnonzero(seen.never_seen(dataset, spec)[dataset.split.audit])
            if not seen.is_enough(len(unseen), len(self._audit_set.sample)) or self._are_too_few(unseen):
                advice = "" if spec.data.id_column else " (data.idColumn would follow them through any change)"
                why = f"its rows have changed, gone or been split in another way{advice}"
                report.not_comparable, unseen = f"{why}, {MAY_HAVE_SEEN}", None
        places = np.asarray(sets.problem.validation.places)[:_ROWS_TO_BREAK_A_TIE]
        self.in_use = InUse(places, predictions_of(model, dataset.rows.raw.iloc[places], replace(policy, rule=None)))
        reads = not set(map(casefold, model.columns)).isdisjoint(map(casefold, spec.fairness.attributes))
        self._judge(_Answers(report, np.arange(len(theirs.decisions)), theirs, unseen, policy), reads, stored.verdict)

    def _judge_on_arrivals(
        self, report: IncumbentReport, model: FairModel, arrivals: Arrivals, table: EncodedTable
    ) -> None:
        """On all of them, as it saw none."""
        rows, policy = np.flatnonzero(arrivals.is_new), table.policy
        rows = rows[np.argsort(table.dataset.split.identities[rows])[:_MOST_ARRIVALS]]
        theirs = predictions_of(model, table.dataset.rows.raw.iloc[rows], policy)
        observed = Observations(table.everyone.without_features().take(rows), theirs)
        if recent := judge_arrivals(observed, policy, report.version, arrivals):
            report.recent_rows, report.recent_verdict = recent.rows, recent.worst.verdict
            report.recent_constraints = recent.constraints
            report.passes = False if report.recent_verdict == "Failed" else report.passes

    def _are_too_few(self, rows: np.ndarray) -> bool:
        sample, constraints = self._audit_set.sample.take(rows), self._audit_set.policy.constraints
        return min(c.rows_by_group(sample).min() for c in constraints) < MIN_REPORTED_PEOPLE or not len(sample.outcomes)

    def _judge(self, answers: _Answers, reads_attributes: bool, earlier_verdict: str | None) -> None:
        if answers.unseen is not None:
            report, policy, gate = answers.report, answers.policy, self._spec.fairness
            sample = self._audit_set.sample.take(answers.rows[answers.unseen])
            audit = judge(
                Observations(sample, own := answers.predictions.take(answers.unseen), reads_attributes), policy
            )
            report.loss, report.verdict, report.constraints = audit.loss, audit.verdict, audit.constraints
            report.loss_name, report.overall = policy.loss.name, overall(sample, policy.loss.target, own)
            # Audit rows that are too few to give a verdict can refute the one that it had, and no more.
            if self._is_cross_fitted and earlier_verdict in VERDICTS[: VERDICTS.index(gate.minimum_verdict) + 1]:
                gate = gate.model_copy(update={"minimum_verdict": "Inconclusive"})
            report.rows, report.passes = len(sample), shortcoming(audit, gate) is None
        self._answers.append(answers)
