"""Checks a table against the spec and splits it, before any budget is spent."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairautoml_api.spec import JobSpec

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


@dataclass(frozen=True)
class Prepared:
    problem: Problem
    audit: Sample
    audit_frame: pd.DataFrame
    """The audit rows as they were read, which is how the saved model is given them."""
    features: list[Feature]
    group_reader: GroupReader
    split: Split
    fingerprint: str
    blank_targets: int

    def model(self, predictor: Predictor) -> FairModel:
        reader = self.group_reader if predictor.reads_groups else None
        return FairModel(self.features, predictor, self.problem.target.labels, reader)


def prepare(table: pd.DataFrame, spec: JobSpec, last_loss: str | None = None) -> Prepared:
    check_columns(table, spec)
    frame = table[has_target(table, spec)]
    target, y = code_target(frame, spec)
    groupings = [form_groups(frame, constraint, spec.fairness) for constraint in spec.fairness.constraints]
    columns = feature_columns(frame, spec)
    split = split_rows(frame, [*columns, spec.data.target, *spec.fairness.attributes], spec.data)
    features = learn_features(frame[columns], split.train)
    everyone = Sample(encode(features, frame), y, [grouping.codes for grouping in groupings], split.people)
    train, validation, audit = map(everyone.take, (split.train, split.validation, split.audit))

    loss_name: str = spec.search.loss
    if loss_name == "Auto":
        fits_task = last_loss is not None and (last_loss in ("MSE", "MAE")) == (spec.task == "Regression")
        loss_name = str(last_loss) if fits_task else automatic_loss(target, np.append(train.y, validation.y))
    loss = Loss(loss_name, target)
    constraints = build_constraints(spec.fairness, groupings, loss)
    check_group_sizes(constraints, everyone, split, spec.data.split.audit)
    categories = [len(f.categories) + 1 if isinstance(f, CategoryFeature) else 0 for f in features]
    may_read_groups = spec.fairness.attributes_at_prediction == "Allow"
    problem = Problem(train, validation, categories, loss, constraints, may_read_groups=may_read_groups)
    return Prepared(
        problem=resolve_aims(problem, spec),
        audit=audit,
        audit_frame=frame.iloc[split.audit],
        features=features,
        group_reader=groupings[0].reader,
        split=split,
        fingerprint=fingerprint(frame),
        blank_targets=len(table) - len(frame),
    )
