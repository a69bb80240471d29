"""A dataset as numbers, and its three sets as the search and the audit take them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairautoml_api.errors import invalid_data
from fairautoml_api.spec import JobSpec
from fairautoml_api.spec.mitigations import permitted_mitigations

from ..decision import DecisionRule
from ..fairness.constraint import Policy
from ..losses import LOSSES, LogLoss, Loss, automatic_loss
from ..problem import Problem
from ..refusals import for_each
from ..samples import Sample, Target
from ..serving.categories import Category
from ..serving.groups import GroupReader
from ..serving.schema import Column
from .dataset import Dataset
from .features import directions_of
from .groups import build_constraints, check_group_sizes, form_groups, with_columns
from .partitions import Partition, partitions
from .suspects import column_notes
from .target import code_target


@dataclass(frozen=True)
class AuditSet:
    """The audit rows, with all that is needed to judge any model on them."""

    sample: Sample
    raw: pd.DataFrame
    """As they were read, which is how a saved model is given them."""
    frame: pd.DataFrame
    features: list[Column]
    policy: Policy
    partitions: list[Partition]
    notes: list[str]


@dataclass(frozen=True)
class EncodedTable:
    dataset: Dataset
    everyone: Sample
    features: list[Column]
    group_reader: GroupReader
    policy: Policy
    notes: list[str]
    """What a person should know of the table before trusting a model of it."""

    def audit_set(self, sets: Sequence[np.ndarray], share: float | None, spec: JobSpec) -> AuditSet:
        """Takes the last of `sets`, and refuses groups that are too small for it or absent from another. `share` is
        that of the rows which the audit draws, or None if they are not drawn by chance."""
        rows, parsed = sets[-1], self.dataset.rows
        sample = self.everyone.take(rows)
        pool = (
            self.everyone.without_features().take(np.concatenate(sets))
            if len(self.dataset.split.past)
            else self.everyone
        )
        check_group_sizes(self.policy.constraints, self.everyone, sets, pool if share else sample, share or 1)
        groups = partitions(parsed.frame, self.everyone.people, rows, spec.fairness)
        frames = parsed.raw.iloc[rows], parsed.frame.iloc[rows]
        return AuditSet(sample, *frames, self.features, self.policy, groups, self.notes)

    def problem(self, spec: JobSpec) -> tuple[Problem, int]:
        """Returns what the search is given, and how many audit rows will count."""
        split, has_outcome, policy = self.dataset.split, self.dataset.rows.has_outcome, self.policy
        if not all(has_outcome[rows].any() for rows in split.sets):
            message = f"The target {spec.data.target!r} is blank in all of one of the three sets"
            raise invalid_data(f"{message}; add rows that have it.")
        categories = [len(f.categories) + 1 if isinstance(f, Category) else 0 for f in self.features]
        has_rate = spec.decision is not None and spec.decision.has_rate  # which is of everyone who applies
        counts = has_outcome | has_rate | any(not constraint.needs_outcomes for constraint in policy.constraints)
        train, validation = (self.everyone.take(rows[counts[rows]]) for rows in (split.train, split.validation))
        problem = Problem(
            train,
            validation,
            categories,
            policy.loss,
            policy.constraints,
            permitted_mitigations(spec),
            rule=policy.rule,
            directions=directions_of(self.features, self.dataset.rows.frame, spec),
            keeps_directions=spec.keeps_other_directions,
        )
        problem = replace(problem, earlier=self.everyone.take(split.earlier) if len(split.earlier) else None)
        return problem, int(counts[split.audit].sum())


def encode_table(dataset: Dataset, spec: JobSpec, last_loss: str | None, target: Target | None = None) -> EncodedTable:
    """Encodes the features, the labels and the groups. `target` is for a table without outcomes."""
    parsed, split, weights = dataset.rows, dataset.split, dataset.rows.weights(spec)
    frame, has_outcome, y = parsed.frame, parsed.has_outcome, np.zeros(len(parsed.frame), np.int64)
    if target is None:
        target, y = code_target(frame[spec.data.target], has_outcome, spec)
    groupings = for_each(lambda each: form_groups(frame, each, spec.fairness, weights), spec.fairness.constraints)
    features, x = dataset.encoded(spec)
    groups = [each.codes.copy() for each in groupings]
    for codes, grouping in zip(groups, groupings, strict=True):
        codes[split.past] = len(grouping.names)
    everyone = Sample(
        x, y, groups, split.people, weights, None if has_outcome.all() else has_outcome, np.arange(len(y))
    )
    if spec.search.loss == "Auto" and spec.decision:
        loss: Loss = LogLoss(target)
    elif spec.search.loss == "Auto":
        searched = np.append(split.train, split.validation)
        loss = automatic_loss(target, everyone, searched[has_outcome[searched]], last_loss)
    else:
        loss = LOSSES[spec.search.loss](target)
    policy = Policy(loss, build_constraints(spec.fairness, groupings, loss), DecisionRule.of(spec, target))
    notes = [*column_notes(frame, features, dataset.row_numbers, everyone, split.train, spec), *dataset.notes]
    reader = with_columns(groupings[0].reader, parsed, spec.fairness.attributes_at_prediction == "Allow")
    return EncodedTable(dataset, everyone, features, reader, policy, notes)
