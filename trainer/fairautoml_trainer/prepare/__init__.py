"""Checks a table against the spec and splits it, before any budget is spent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairautoml_api.spec import JobSpec

from ..fairness.constraint import Constraint
from ..losses import Loss, automatic_loss
from ..problem import Problem
from ..samples import Sample
from ..serving.features import CategoryFeature, Feature, encode
from ..serving.groups import GroupReader
from ..serving.model import FairModel
from ..serving.predictors import Predictor
from .columns import check_columns, feature_columns, learn_features
from .groups import build_constraints, check_group_sizes, form_groups
from .resolution import resolve_aims
from .split import Split, fingerprint, split_rows
from .target import code_target, has_target
from .unseen import Unseen, partitions


@dataclass(frozen=True)
class Prepared:
    problem: Problem
    unseen: Unseen
    features: list[Feature]
    group_reader: GroupReader
    split: Split
    fingerprint: str
    blank_targets: int

    @property
    def audit(self) -> Sample:
        return self.unseen.sample

    @property
    def audit_frame(self) -> pd.DataFrame:
        return self.unseen.frame

    def model(self, predictor: Predictor) -> FairModel:
        reader = self.group_reader if predictor.reads_groups else None
        return FairModel(self.features, predictor, self.problem.target.labels, reader)


@dataclass(frozen=True)
class Coded:
    """The rows that have a target, as numbers."""

    frame: pd.DataFrame
    everyone: Sample
    features: list[Feature]
    group_reader: GroupReader
    split: Split
    loss: Loss
    constraints: list[Constraint]

    def unseen(self, rows: np.ndarray, sets: Sequence[np.ndarray], share: float, spec: JobSpec) -> Unseen:
        """Refuses groups that are too small for an audit on that share of the rows, or absent from one of the sets."""
        check_group_sizes(self.constraints, self.everyone, sets, share)
        sample, groups = self.everyone.take(rows), partitions(self.frame, self.split.people, rows, spec.fairness)
        return Unseen(sample, self.frame.iloc[rows], self.features, self.loss, self.constraints, groups)


def code_table(table: pd.DataFrame, spec: JobSpec, last_loss: str | None) -> Coded:
    check_columns(table, spec)
    frame = table[has_target(table, spec)]
    target, y = code_target(frame, spec)
    groupings = [form_groups(frame, constraint, spec.fairness) for constraint in spec.fairness.constraints]
    columns = feature_columns(frame, spec)
    split = split_rows(frame, [*columns, spec.data.target, *spec.fairness.attributes], spec.data)
    features = learn_features(frame[columns], split.train, split.people)
    everyone = Sample(encode(features, frame), y, [grouping.codes for grouping in groupings], split.people)

    loss_name: str = spec.search.loss
    if loss_name == "Auto":
        fits_task = last_loss is not None and (last_loss in ("MSE", "MAE")) == (spec.task == "Regression")
        loss_name = str(last_loss) if fits_task else automatic_loss(target, y[np.append(split.train, split.validation)])
    loss = Loss(loss_name, target)
    constraints = build_constraints(spec.fairness, groupings, loss)
    return Coded(frame, everyone, features, groupings[0].reader, split, loss, constraints)


def prepare(table: pd.DataFrame, spec: JobSpec, last_loss: str | None = None) -> Prepared:
    coded = code_table(table, spec, last_loss)
    split = coded.split
    unseen = coded.unseen(split.audit, split.sets, spec.data.split.audit, spec)
    categories = [len(f.categories) + 1 if isinstance(f, CategoryFeature) else 0 for f in coded.features]
    train, validation = map(coded.everyone.take, (split.train, split.validation))
    may_read_groups = spec.fairness.attributes_at_prediction == "Allow"
    problem = Problem(train, validation, categories, coded.loss, coded.constraints, may_read_groups=may_read_groups)
    return Prepared(
        problem=resolve_aims(problem, spec),
        unseen=unseen,
        features=coded.features,
        group_reader=coded.group_reader,
        split=split,
        fingerprint=fingerprint(coded.frame),
        blank_targets=len(table) - len(coded.frame),
    )
