"""Moves the multipliers between a few whole fits, for learners that take weights but do not grow in rounds."""

from dataclasses import replace
from functools import partial

from ..folds import Fold, Folds
from ..learners.base import Recipe
from ..serving.predictors import Predictor
from .multipliers import Gains, Multipliers, Prices, Steering
from .objectives import objective_of
from .steps import Step, Steps

_MOST_FITS, _MOST_FITS_UNTIL_FAIR = 8, 20
_GAINS = Gains(step=1.2, damping=0, tightening=0.08, slower=0.5, swing=0, faster=1.6, most_pace=3)
# A fair fit is good enough when its spare room is worth less than this share of its loss.
_NEGLIGIBLE = 0.005


def refit(recipe: Recipe, folds: Folds, start: Multipliers | None = None) -> Step:
    constraints = recipe.problem.constraints
    steering, steps = Steering(constraints, folds.held_out, _GAINS, start), Steps(recipe.problem, folds.held_out)

    def fit(prices: Prices, fold: Fold) -> Predictor:
        return objective_of(fold.problem).refit(replace(recipe, problem=fold.problem), prices)

    for _ in range(_MOST_FITS_UNTIL_FAIR):
        decisions, build = folds.cross_fit(partial(fit, steering.prices))
        loss, means = steps.add(decisions, steering.multipliers, build)
        best = steps.best
        is_tight = best.number == steps.count and -steering.penalty(means) <= _NEGLIGIBLE * loss
        if best.score.fair and (is_tight or steps.count >= _MOST_FITS):
            break
        steering.update(means)
    return steps.best
