"""Dual ascent on Lagrange multipliers, until the held-out rows meet the target bounds. It gives one ordinary model."""

from ...learners.base import Recipe, as_booster
from ...learners.folds import Folds
from ...serving.predictors import Predictor
from .. import Abilities
from .boosting import boost
from .dual_ascent import Multipliers
from .refitting import refit
from .steps import Step


def solve(recipe: Recipe, folds: Folds, start: Multipliers | None = None) -> Step:
    """Returns the best step, on folds that trials share, starting from an earlier trial's multipliers."""
    booster = as_booster(recipe.learner)
    return boost(booster, recipe, folds, start) if booster else refit(recipe, folds, start)


@Abilities(solve=solve)
def lagrangian(recipe: Recipe) -> Predictor:
    return solve(recipe, Folds.of(recipe.problem)).build()
