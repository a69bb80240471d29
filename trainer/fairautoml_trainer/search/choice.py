"""Chooses the one model that meets the audit rows, by the job's objective."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from fairautoml_api.spec import JobSpec

from ..fairness.power import CONFIDENCE
from ..problem import Problem
from ..samples import Predictions, Sample, mean_and_error
from .frontier import Alternative, Frontier, evenly_spread
from .loop import Findings

_STEPS_TO_SHOW, _STEPS_TO_PICK_FROM = 12, 48


@dataclass(frozen=True)
class InUse:
    """What the model in use says of some of the search's rows."""

    places: np.ndarray
    """In the table."""
    predictions: Predictions

    def among(self, rows: Sample) -> tuple[np.ndarray, Predictions]:
        """Which of these rows it answers for, and its answers."""
        assert rows.places is not None
        _, theirs, own = np.intersect1d(rows.places, self.places, assume_unique=True, return_indices=True)
        return theirs, self.predictions.take(own)


@dataclass(frozen=True)
class Choice:
    pick: Alternative | None
    unconstrained: Alternative | None
    frontier: list[Alternative]
    rows: Sample
    """The held-out ones, which the alternatives were measured on."""
    affordable: list[Alternative] | None = None
    """Those within `maxLossIncrease`, if the spec has it."""
    seconds: float = 0.0


def choose(problem: Problem, findings: Findings, spec: JobSpec, in_use: InUse | None = None) -> Choice:
    frontier, history, fairness = Frontier(problem, findings, spec.search), findings.history, spec.fairness
    rows, wants_fairest = frontier.folds.held_out, fairness.objective == "Fairest"
    pick = frontier.of(history.pick())
    plain = pick if history.best_plain() is history.pick() else frontier.of(history.best_plain())
    if any(each and np.isinf(each.gap) for each in (pick, plain)):
        return Choice(pick, plain, [], rows)
    if pick and in_use and not wants_fairest:
        others = (frontier.of(trial) for trial in findings.runners_up if trial is not pick.trial)
        pick = _steadiest(problem, rows, [pick, *filter(None, others)], in_use)
    plain, fairest = frontier.ends(plain, thorough=wants_fairest)
    nearest = pick or frontier.of(history.nearest())
    anchors = list({each.trial: each for each in (plain, nearest, fairest) if each}.values())
    if not anchors:
        return Choice(None, None, [], rows)
    found = frontier.between(anchors, _STEPS_TO_PICK_FROM if wants_fairest else _STEPS_TO_SHOW)
    plain, affordable = plain and anchors[0], None
    if (tolerance := fairness.max_loss_increase) is not None and plain:
        chosen, base = np.arange(len(rows)), plain.predictions
        if fairness.loss_measured_from == "Incumbent" and in_use:
            chosen, base = in_use.among(rows)
        sample = rows.without_features().take(chosen)
        affordable = [e for e in found if _is_within(problem, sample, e.predictions.take(chosen), base, tolerance)]
    if wants_fairest:
        pick = min((each for each in affordable or () if each.evaluation.fair), key=lambda e: e.gap, default=None)
    best_buy = min(affordable or (), key=lambda each: each.gap, default=None)
    shown = evenly_spread(found, [each for each in (plain, pick, best_buy) if each])
    return Choice(pick, plain, shown, rows, affordable)


def extra_loss(
    problem: Problem, rows: Sample, own: Predictions, base: Predictions, tolerance: float = 0
) -> tuple[float, float]:
    """Beyond the base's and that share of it, with the paired standard error."""
    loss = problem.loss
    ours, theirs = (loss.terms(rows.outcomes, loss.reads(each)[rows.known]) for each in (own, base))
    return mean_and_error(ours - (1 + tolerance) * theirs, rows.outcomes)


def _is_within(problem: Problem, rows: Sample, own: Predictions, base: Predictions, tolerance: float) -> bool:
    """As surely as a model is to be within its limits."""
    extra, error = extra_loss(problem, rows, own, base, tolerance)
    return bool(extra + special.ndtri(CONFIDENCE) * error <= 0)


def _steadiest(problem: Problem, rows: Sample, models: list[Alternative], in_use: InUse) -> Alternative:
    """Of those within a standard error of the first, the one that changes the fewest decisions."""
    chosen, theirs = in_use.among(rows)
    extras = (extra_loss(problem, rows, each.predictions, models[0].predictions) for each in models)
    tied = [each for each, (extra, error) in zip(models, extras, strict=True) if extra <= error]
    sample, target = rows.without_features().take(chosen), problem.target
    return min(tied, key=lambda each: sample.mean(target.changes(each.predictions.decisions[chosen], theirs.decisions)))
