"""Moves the multipliers between a few whole fits, for learners that take weights but do not grow in rounds."""

from dataclasses import replace
from functools import partial

from ...learners.base import Recipe
from ...learners.folds import Fold, Folds
from ...serving.predictors import Predictor
from .dual_ascent import DualAscent, GroupCosts, Multipliers
from .objectives import objective_of
from .steps import Step, Steps

_MOST_FITS, _MOST_FITS_UNTIL_FAIR = 8, 20
# A fair fit is good enough when its spare slack is worth less than this share of its loss.
_NEGLIGIBLE = 0.005


def refit(recipe: Recipe, folds: Folds, start: Multipliers | None = None) -> Step:
    constraints = recipe.problem.constraints
    ascent, steps = DualAscent(constraints, folds.held_out, 1, start), Steps(recipe.problem, folds.held_out)

    def fit(group_costs: GroupCosts, fold: Fold) -> Predictor:
        return objective_of(recipe.problem, fold.problem.train).refit(
            replace(recipe, problem=fold.problem), group_costs
        )

    for _ in range(_MOST_FITS_UNTIL_FAIR):
        predictions, model = folds.cross_fit(partial(fit, ascent.group_costs))
        loss, means = steps.add(predictions, ascent.multipliers, partial(lambda own: own, model))
        best = steps.best
        is_tight = best.number == steps.count and -ascent.penalty(means) <= _NEGLIGIBLE * loss
        if best.evaluation.fair and (is_tight or steps.count >= _MOST_FITS):
            break
        ascent.update(means)
    return steps.best
