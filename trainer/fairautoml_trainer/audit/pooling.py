"""A verdict on all the rows, where the audit's alone are too few: each of the others is decided by the fold's model
that was not fitted to it."""

import numpy as np

from ..fairness.constraint import Policy
from ..fairness.estimates import SELECTION_EFFECT
from ..learners.folds import Folds
from ..problem import Problem
from ..samples import joined
from ..serving.predictors import Predictor
from .evidence import Audit
from .judging import Observations, judge


def judge_cross_fitted(
    observed: Observations, policy: Policy, problem: Problem, model: Predictor
) -> tuple[Audit, Observations]:
    """Returns the audit, and what its verdict rests on. `observed` are the audit rows, which alone give the loss."""
    alone, folds = judge(observed, policy), Folds.of(problem)
    # What the audit rows refute, no others can vouch for. Nor can they for a model of other folds, or of none.
    if alone.verdict == "Failed" or getattr(model, "folds", None) != folds.digest:
        return alone, observed
    decisions = np.append(observed.decisions, folds.decisions_of(model))
    everyone = Observations(
        joined(observed.sample, folds.held_out), decisions, observed.reads_attributes, SELECTION_EFFECT
    )
    pooled = judge(everyone, policy)
    for result, own in zip(pooled.constraints, alone.constraints, strict=True):
        result.coverage = own.coverage  # the search is not given rows that count in no figure
    measured = {"constraints": pooled.constraints, "groups": pooled.groups, "holdout": alone.constraints}
    return alone.model_copy(update=measured | {"evidence": "CrossFitted"}), everyone
