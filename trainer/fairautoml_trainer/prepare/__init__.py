"""From a table and a spec to what the search and the audit are given, before any budget is spent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairautoml_api.errors import JobError
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Reason

from ..data.dataset import Dataset, understand
from ..data.groups import build_constraints, check_group_sizes, form_groups, with_columns
from ..data.layout import Layout
from ..data.partitions import Partition, partitions
from ..data.refusals import for_each, with_all_refusals
from ..data.seen import SeenRows
from ..data.split import Split
from ..data.suspects import column_notes
from ..data.target import code_target
from ..fairness.constraint import Policy
from ..losses import Loss, automatic_loss
from ..problem import Problem
from ..samples import Sample, Target
from ..serving.categories import Category
from ..serving.groups import GroupReader
from ..serving.model import FairModel
from ..serving.predictors import Predictor
from ..serving.schema import Column
from .imputation import with_imputed_outcomes
from .resolution import Measurability, resolve_aims


@dataclass(frozen=True)
class Unseen:
    """The audit rows, with all that is needed to judge any model on them."""

    sample: Sample
    raw: pd.DataFrame
    """As they were read, which is how a saved model is given them."""
    frame: pd.DataFrame
    features: list[Column]
    policy: Policy
    partitions: list[Partition]


@dataclass(frozen=True)
class Prepared:
    problem: Problem
    unseen: Unseen
    group_reader: GroupReader
    split: Split
    seen: SeenRows
    fingerprint: str
    blank_targets: int
    copies: int
    notes: list[str]
    measurability: list[Measurability]

    @property
    def features(self) -> list[Column]:
        return self.unseen.features

    @property
    def audit(self) -> Sample:
        return self.unseen.sample

    @property
    def audit_frame(self) -> pd.DataFrame:
        return self.unseen.frame

    def model(self, predictor: Predictor) -> FairModel:
        reader = self.group_reader if predictor.depends_on_groups(self.problem.validation.rows) else None
        return FairModel(self.features, predictor, self.problem.target.labels, reader)


@dataclass(frozen=True)
class Coded:
    """A dataset as numbers."""

    dataset: Dataset
    everyone: Sample
    features: list[Column]
    group_reader: GroupReader
    policy: Policy
    notes: list[str]
    """What a person should know of the table before trusting a model of it."""

    def unseen(self, rows: np.ndarray, sets: Sequence[np.ndarray], share: float | None, spec: JobSpec) -> Unseen:
        """Refuses groups that are too small for the audit, or absent from one of the sets. `share` is that of the rows
        which the audit draws, or None if they are not drawn by chance."""
        sample, kept = self.everyone.take(rows), self.dataset.rows
        pool = (self.everyone, share) if share else (sample, 1)
        check_group_sizes(self.policy.constraints, self.everyone, sets, *pool)
        groups = partitions(kept.frame, self.everyone.people, rows, spec.fairness)
        return Unseen(sample, kept.raw.iloc[rows], kept.frame.iloc[rows], self.features, self.policy, groups)

    def prepared(self, spec: JobSpec) -> Prepared:
        dataset, policy = self.dataset, self.policy
        split, has_outcome = dataset.split, dataset.rows.has_outcome
        if not all(has_outcome[rows].any() for rows in split.sets):
            message = (
                f"The target {spec.data.target!r} is blank in all of one of the three sets; add rows that have it."
            )
            raise JobError(Reason.INVALID_DATA, message)
        unseen = self.unseen(split.audit, split.sets, spec.data.drawn_audit_share, spec)
        categories = [len(f.categories) + 1 if isinstance(f, Category) else 0 for f in self.features]
        counts = has_outcome | any(not constraint.needs_outcomes for constraint in policy.constraints)
        train, validation = (self.everyone.take(rows[counts[rows]]) for rows in (split.train, split.validation))
        may_read_groups = spec.fairness.attributes_at_prediction == "Allow"
        problem = Problem(
            train, validation, categories, policy.loss, policy.constraints, may_read_groups=may_read_groups
        )
        audit_rows = int(counts[split.audit].sum())
        problem, measurability = resolve_aims(with_imputed_outcomes(problem), spec, audit_rows)
        reader = with_columns(self.group_reader, dataset.rows, may_read_groups)
        facts = dataset.fingerprint, int((~has_outcome).sum()), dataset.copies, self.notes
        return Prepared(problem, unseen, reader, split, SeenRows.of(dataset, spec), *facts, measurability)


def code_table(dataset: Dataset, spec: JobSpec, last_loss: str | None, target: Target | None = None) -> Coded:
    """`target` is for a table without outcomes."""
    kept, split, weights = dataset.rows, dataset.split, dataset.rows.weights(spec)
    frame, has_outcome, y = kept.frame, kept.has_outcome, np.zeros(len(kept.frame), np.int64)
    if target is None:
        target, y = code_target(frame[spec.data.target], has_outcome, spec)
    groupings = for_each(lambda each: form_groups(frame, each, spec.fairness, weights), spec.fairness.constraints)
    features, x = dataset.encoded(spec)
    groups = [each.codes for each in groupings]
    everyone = Sample(x, y, groups, split.people, weights, None if has_outcome.all() else has_outcome)

    loss_name: str = spec.search.loss
    if loss_name == "Auto":
        fits_task = last_loss is not None and (last_loss in ("MSE", "MAE")) == (spec.task == "Regression")
        searched = np.append(split.train, split.validation)
        loss_name = str(last_loss) if fits_task else automatic_loss(target, everyone, searched[has_outcome[searched]])
    loss = Loss(loss_name, target)
    policy = Policy(loss, build_constraints(spec.fairness, groupings, loss))
    notes = [*column_notes(frame, features, dataset.row_numbers, everyone, split.train, spec), *dataset.notes]
    return Coded(dataset, everyone, features, groupings[0].reader, policy, notes)


def prepare(
    table: pd.DataFrame,
    spec: JobSpec,
    last_loss: str | None = None,
    layout: Layout | None = None,
    observe: Callable[[Coded], None] = lambda _: None,
) -> Prepared:
    """Raises all its refusals as one. `observe` is shown the whole table, which the result does not keep."""

    def attempt(tried: JobSpec) -> Prepared:
        coded = code_table(understand(table, tried, layout), tried, last_loss)
        if tried is spec:
            observe(coded)
        return coded.prepared(tried)

    return with_all_refusals(attempt, spec)
