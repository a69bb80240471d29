"""A verdict on all the rows, where the audit's alone are too few: each of the others is decided by the fold's model
that was not fitted to it."""

import numpy as np

from ..decision import at_every_cut_off
from ..fairness.constraint import Fair, Policy
from ..fairness.estimates import SELECTION_EFFECT
from ..learners.folds import Folds
from ..problem import Problem
from ..samples import Sample, joined
from ..serving.predictors import Predictor
from .evidence import Audit
from .judging import Observations, judge


def judge_cross_fitted(
    observed: Observations, policy: Policy, problem: Problem, model: Predictor
) -> tuple[Audit, Observations]:
    """Returns the audit, and what its verdict rests on. `observed` are the audit rows, which alone give the loss."""
    alone, folds = judge(observed, policy), Folds.of(problem)
    # What the audit rows refute, no others can vouch for. Nor can they for a model of other folds, or of none.
    if (
        alone.verdict == "Failed"
        or not folds.speak_for(model)
        or _is_less_fair(model, alone, observed.sample, policy, problem)
    ):
        return alone, observed
    predictions = observed.predictions.followed_by(folds.predictions_of(model))
    everyone = Observations(
        joined(observed.sample, folds.held_out), predictions, observed.reads_attributes, SELECTION_EFFECT
    )
    pooled = judge(everyone, policy)
    for result, own in zip(pooled.constraints, alone.constraints, strict=True):
        result.coverage = own.coverage  # the search is not given rows that count in no figure
    measured = {name: getattr(pooled, name) for name in ("constraints", "range", "groups")}
    return alone.model_copy(update=measured | {"holdout": alone.constraints, "evidence": "CrossFitted"}), everyone


def _is_less_fair(model: Predictor, alone: Audit, rows: Sample, policy: Policy, problem: Problem) -> bool:
    """Whether the average has a clearly wider gap than its members together, as where theirs cancel out.

    On the same rows the two share most of their noise, so one standard error of either is clear.
    """
    answers = [problem.answers(member, rows.rows) for member in getattr(model, "members", [])]
    repeated = rows.without_features().take(np.tile(np.arange(len(rows)), len(answers)))
    decisions = at_every_cut_off(policy.rule, repeated, problem.predictions(repeated, np.concatenate(answers)))
    values = Fair(policy.constraints)(repeated, decisions).values
    return any(
        c.limit.unfairness(own.value) - c.limit.unfairness(theirs) > (own.upper - own.lower) / 4
        for c, own, theirs in zip(policy.constraints, alone.constraints, values, strict=True)
    )
