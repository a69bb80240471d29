"""Moves the multipliers between a few whole fits, for learners that take weights but do not grow in rounds."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..folds import Fold, Folds
from ..learners.base import Recipe
from ..serving.predictors import Predictor
from .multipliers import Multipliers, Prices, Steering
from .objectives import objective_of
from .steps import Step, Steps

_MOST_FITS = 12
_FIRST_GAIN = 1.5
# A pair's step grows while it stays on one side of its aim, and shrinks when it crosses.
_FASTER, _SLOWER = 1.6, 0.4
# A fair fit is good enough when its spare room is worth less than this share of its loss.
_NEGLIGIBLE = 0.005


def refit(recipe: Recipe, folds: Folds, start: Multipliers | None = None) -> Step:
    constraints = recipe.problem.constraints
    steering, steps = Steering(constraints, folds.held_out, start), Steps(recipe.problem, folds.held_out)

    def fit(prices: Prices, fold: Fold) -> Predictor:
        return objective_of(fold.problem).refit(replace(recipe, problem=fold.problem), prices)

    gains = [np.full_like(own, _FIRST_GAIN) for own in steering.multipliers]
    last_moves = [np.zeros_like(own) for own in gains]
    for _ in range(_MOST_FITS):
        decisions, build = folds.cross_fit(partial(fit, steering.prices(steering.multipliers)))
        loss, means = steps.add(decisions, steering.multipliers, build)
        best = steps.best
        if best.number == steps.count and best.score.fair and -steering.penalty(means) <= _NEGLIGIBLE * loss:
            break
        for gain, move, overshoot in zip(gains, last_moves, steering.overshoots(means), strict=True):
            gain *= np.select([move * overshoot > 0, move * overshoot < 0], [_FASTER, _SLOWER], 1)
        before, steering.multipliers = steering.multipliers, steering.moved(means, gains)
        last_moves = [new - old for new, old in zip(steering.multipliers, before, strict=True)]
    return steps.best
