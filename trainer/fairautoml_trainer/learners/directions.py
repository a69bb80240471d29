"""Which way a feature moves a model's decisions, seen by giving rows another row's value of it."""

from collections.abc import Callable, Collection

import numpy as np

from ..problem import Effect, Problem
from ..samples import Sample
from ..serving.predictors import Predictor, Rows

_ROWS = 2000
# A direction is clear if it moves this share of the decisions, and at most this many go against it for each of those.
_CLEAR, _EXCEPTIONS = 0.02, 0.25
# It has turned if those exceptions have doubled, and grown by this share of the decisions besides.
_TURNED = 0.01


def clear_effects(problem: Problem, plain: Predictor) -> dict[int, Effect]:
    """Of the numbers that have no declared direction. Several classes have no order."""
    numbers = [place for place, count in enumerate(problem.categories) if not count and place not in problem.directions]
    found = effects(problem, plain, numbers if problem.target.classes <= 2 else [])
    return {
        place: each
        for place, each in found.items()
        if each.along(each.sign) >= max(_CLEAR, each.along(-each.sign) / _EXCEPTIONS)
    }


def turned(problem: Problem, predictor: Predictor, features: Collection[int]) -> list[int]:
    found = effects(problem, predictor, sorted(features))
    return [place for place, each in found.items() if has_turned(problem.plain_effects[place], each)]


def has_turned(plain: Effect, now: Effect) -> bool:
    return now.along(-plain.sign) >= 2 * plain.along(-plain.sign) + _TURNED


def effects(problem: Problem, predictor: Predictor, features: Collection[int]) -> dict[int, Effect]:
    """It reads no outcome, so training rows serve. They are the same for every model."""
    if not features:
        return {}
    train, random = problem.train, np.random.default_rng(0)
    drawn = random.choice(len(train), _ROWS, p=None if train.weights is None else train.weights / train.weights.sum())
    rows = train.rows.take(drawn)
    before, grade = _grades(problem, predictor, rows)

    def effect(place: int) -> Effect:
        other = np.roll(own := rows.x[:, place], 1)
        steps = np.nan_to_num(np.sign(other - own))  # a blank is in no order
        if not steps.any():
            return Effect(0, 0)
        moved = rows.take(steps != 0)
        moved.x[:, place] = other[steps != 0]
        moves = (grade(moved) - before[steps != 0]) * steps[steps != 0]
        return Effect(float((moves > 0).sum() / _ROWS), float((moves < 0).sum() / _ROWS))

    return {place: effect(place) for place in features}


def _grades(problem: Problem, predictor: Predictor, rows: Rows) -> tuple[np.ndarray, Callable[[Rows], np.ndarray]]:
    """How many cut-offs each row is past, and the same for other rows. A regression is cut at its median."""
    answers, rule = problem.answers(predictor, rows), problem.rule
    if rule:
        share = rule.spec.favorable_rate or rule.favorable_rate(*_held_out_decisions(problem, predictor))
        cut_offs = np.sort(rule.cut_offs(Sample(rows.x, answers, []), answers, [share, *rule.rates]))
    else:
        cut_offs = np.array([0.5 if problem.target.classes else np.median(answers)])
    return np.searchsorted(cut_offs, answers), lambda own: np.searchsorted(cut_offs, problem.answers(predictor, own))


def _held_out_decisions(problem: Problem, predictor: Predictor) -> tuple[Sample, np.ndarray]:
    rows = problem.validation.take(np.arange(min(len(problem.validation), _ROWS)))
    return rows, problem.predictions(rows, problem.answers(predictor, rows.rows)).decisions
