"""What a chosen model still lacks: its calibrator, its cut-off, and what its reasons are measured against."""

from dataclasses import replace

import numpy as np

from ..calibration import fit_rising_map, fit_temperature_map
from ..fairness.estimates import MIN_REPORTED_PEOPLE
from ..problem import Problem
from ..serving.model import FairModel
from ..serving.predictors import Predictor
from ..serving.reasons import Reasons
from .folds import Folds

_ROWS_TO_SCORE, _JUST_APPROVED = 4000, 0.05


def calibrated_and_cut(model: FairModel, problem: Problem) -> FairModel:
    """Both are as they were when the search scored the model."""
    predictor, classes, rule = model.predictor, problem.target.classes, problem.rule
    if not classes or not (folds := Folds.of(problem)).speak_for(predictor):
        return model
    rows = folds.held_out
    if classes > 2:
        scores = folds.ask(predictor, lambda member, own: member.score(own, classes))
        return replace(model, calibrator=fit_temperature_map(rows, scores))
    calibrator = fit_rising_map(rows, folds.ask(predictor, lambda member, own: member.log_odds(own)))
    if rule is None:
        return replace(model, calibrator=calibrator)
    # An average spreads less than its members, so a rate is set on its own scores. That reads no outcome.
    cut_off = rule.cut_off(rows, predictor.log_odds(rows.rows), calibrator)
    return replace(model, calibrator=calibrator, cut_off=cut_off, decision=rule.cut_by)


def reasons_of(model: FairModel, problem: Problem) -> Reasons | str:
    """Returns what the model gives its reasons by, or why it has none."""
    if why := _why_none(model.predictor, problem):
        return why
    favorable, rows = problem.target.favorable or 0, problem.train.take(np.arange(len(problem.train))[:_ROWS_TO_SCORE])
    headroom = (model.scores(rows.rows) - 0.5) * (1 if favorable else -1)
    approved = np.flatnonzero(headroom > 0)
    nearest = approved[np.argsort(headroom[approved], kind="stable")]
    just_approved = rows.take(nearest[: max(round(_JUST_APPROVED * len(rows)), MIN_REPORTED_PEOPLE)])
    if len(just_approved) < MIN_REPORTED_PEOPLE:
        return "it approves too few to compare an applicant with"
    contributions = model.predictor.contributions(just_approved.rows)[:, :-1]
    return Reasons(favorable, np.average(contributions, axis=0, weights=just_approved.weights))


def _why_none(predictor: Predictor, problem: Problem) -> str | None:
    if problem.target.classes != 2:
        return "they are for a decision between two labels"
    if problem.target.favorable is None:
        return "its spec did not say which label people want to get; set data.favorableLabel"
    if not predictor.is_additive:
        return "its score is no sum of its features' parts; use XGBoost, LightGBM or Linear, under Lagrangian"
    return None
