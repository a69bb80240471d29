"""The model in use, where no job made it: what it says of the rows that the spec declares it never saw."""

from contextlib import suppress

import numpy as np
import pandas as pd

from fairautoml_api.errors import JobError, invalid_data, invalid_spec
from fairautoml_api.logs import without_query
from fairautoml_api.spec import IncumbentSpec, JobSpec

from ..calibration import fit_rising_map
from ..data.encoding import EncodedTable
from ..data.groups import MIN_AUDIT_ROWS
from ..data.rows import ParsedRows
from ..data.sets import Sets
from ..data.target import is_filled
from ..fairness.constraint import Policy
from ..losses import ProbabilityLoss
from ..samples import Predictions, Sample
from ..search.choice import InUse
from ..serving.grammar import as_numbers, is_numeric
from ..serving.predictors import log_odds_of
from ..serving.schema import Unreadable
from .answers import UnreadableAnswers, decisions_of, predictions_of, probabilities_of
from .incumbents import Incumbents
from .outside_model import OutsideModel


def add_declared(to: Incumbents, table: EncodedTable, sets: Sets, spec: JobSpec, model: OutsideModel | None) -> None:
    """Raises JobError where it cannot, as the spec asked for this comparison."""
    own, parsed, held_out = spec.incumbent, table.dataset.rows, sets.problem.held_out
    assert own
    answers = _answers(table, np.append(np.asarray(held_out.places), table.dataset.split.audit), spec, own, model)
    new_to_it = held_out.without_features().take(answers.among(held_out)[0])
    if spec.fairness.loss_measured_from == "Incumbent" and len(new_to_it.outcomes) < MIN_AUDIT_ROWS:
        advice = "declare more rows unseen, or measure from the unconstrained model"
        raise invalid_data(f"Too few of the search's held-out rows are new to the incumbent to measure from; {advice}.")
    inputs = model.inputs(parsed.raw.head(1), parsed.frame.head(1), spec) if model else ()
    source = without_query(own.model_uri) if own.model_uri else f"column {own.decision_column or own.score_column}"
    to.add_declared(answers, source, any(name in inputs for name in spec.fairness.attributes))


def _answers(
    table: EncodedTable, wanted: np.ndarray, spec: JobSpec, own: IncumbentSpec, model: OutsideModel | None
) -> InUse:
    parsed, policy = table.dataset.rows, table.policy
    logged = [is_filled(parsed.frame[name]) for name in (own.decision_column, own.score_column) if name]
    places = wanted[np.logical_and.reduce([_is_unseen(parsed, own, spec), *logged])[wanted]]
    if not len(places):
        raise invalid_data("The incumbent has no answer for any row that it never saw; correct spec.incumbent.")
    sample, frame = table.everyone.without_features().take(places), parsed.frame.iloc[places]
    if model:
        decisions, scores = _ask(model, model.inputs(parsed.raw.iloc[places], frame, spec), policy)
    else:
        decisions, scores = _read(frame, own, policy)
    if scores is None:
        assert decisions is not None
        if spec.fairness.loss_measured_from == "Incumbent" and isinstance(policy.loss, ProbabilityLoss):
            advice = "give incumbent.scoreColumn or a model that has probabilities, or set another search.loss"
            raise invalid_spec(f"The incumbent has no {policy.loss.name} to measure from; {advice}.")
        return InUse(places, Predictions(decisions))
    chances = _as_probabilities(sample, scores, is_searched := ~np.isin(places, table.dataset.split.audit))
    if decisions is None:  # the search hears of these, so the audit rows set no cut-off where it has rows of its own
        rows = is_searched if is_searched.any() else ~is_searched
        decisions = (chances > _threshold(sample.take(rows), chances[rows], policy)).astype(np.int64)
    return InUse(places, Predictions(decisions, log_odds_of(chances), chances))


def _is_unseen(rows: ParsedRows, own: IncumbentSpec, spec: JobSpec) -> np.ndarray:
    if name := own.unseen_column:
        if not is_numeric(cells := rows.frame[name]) or not cells.dropna().isin([0, 1]).all():
            raise invalid_data(f"incumbent.unseenColumn {name!r} must hold true and false.")
        return as_numbers(cells) == 1
    if own.unseen_since is None or not (name := spec.data.time_column):
        return np.ones(len(rows.frame), bool)
    try:
        since = rows.schema[name].typed(pd.Series([own.unseen_since], dtype=object))
    except Unreadable as error:
        raise invalid_spec(f"incumbent.unseenSince must be a value of data.timeColumn. {error}") from None
    return as_numbers(rows.frame[name]) >= as_numbers(since)[0]


def _read(frame: pd.DataFrame, own: IncumbentSpec, policy: Policy) -> tuple[np.ndarray | None, np.ndarray | None]:
    if (name := own.score_column) and not (is_numeric(frame[name]) and np.isfinite(as_numbers(frame[name])).all()):
        raise invalid_data(f"incumbent.scoreColumn {name!r} must hold numbers.")
    scores = as_numbers(frame[name]) if name else None
    if not (name := own.decision_column):
        return None, scores
    try:
        return decisions_of(frame[name], policy.loss.target, len(frame)), scores
    except UnreadableAnswers:
        raise invalid_data(f"incumbent.decisionColumn {name!r} must hold values like the target's.") from None


def _ask(model: OutsideModel, inputs: pd.DataFrame, policy: Policy) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Its decisions and its probabilities, of which it must give one."""
    if ours := model.own:
        found = model.answers(inputs, lambda rows: predictions_of(ours, rows, policy))
        return found.decisions, found.probabilities
    target, answers, chances = policy.loss.target, model.answers(inputs), None
    if target.classes == 2:
        with suppress(JobError):
            given = model.answers(inputs, model.predict_proba) if model.predict_proba else answers
            chances = probabilities_of(given, target, len(inputs))
    if chances is not None and (not model.predict_proba or policy.rule):  # as `fairautoml audit` would cut them
        return None, chances
    return decisions_of(answers, target, len(inputs)), chances


def _as_probabilities(sample: Sample, scores: np.ndarray, is_searched: np.ndarray) -> np.ndarray:
    """A score on another scale, such as a bureau's, is calibrated on the search's rows, whichever way it runs."""
    if scores.min() >= 0 and scores.max() <= 1:
        return scores
    ranks, rows = log_odds_of(pd.Series(scores).rank().to_numpy() / (len(scores) + 1)), sample.take(is_searched)
    if len(np.unique(rows.outcomes.y)) < 2:
        advice = "give probabilities, or declare more rows unseen"
        raise invalid_data(f"No rows outside the audit's can calibrate incumbent.scoreColumn; {advice}.")
    ranks *= 1 if np.cov(ranks[is_searched][rows.known], rows.outcomes.y)[0, 1] >= 0 else -1
    return fit_rising_map(rows, ranks[is_searched]).at(ranks)


def _threshold(sample: Sample, chances: np.ndarray, policy: Policy) -> float:
    """Where this job's decision, or else its loss, would cut."""
    if rule := policy.rule:
        rate = rule.spec.favorable_rate
        return float(rule.cut_offs(sample, chances, [rate])[0]) if rate else rule.threshold
    known = sample.outcomes
    weights = policy.loss.label_weights(known)
    negative, positive = (weights[known.y == label][:1].sum() for label in (0, 1))
    return float(negative / (negative + positive)) if negative and positive else 0.5
