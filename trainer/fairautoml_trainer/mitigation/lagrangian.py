"""Prices each group's decisions until the held-out rows show the aim met. The result is one ordinary model."""

from ..folds import Folds
from ..learners.base import Recipe, as_booster
from ..serving.predictors import Predictor
from ..steering.boosting import boost
from ..steering.multipliers import Multipliers
from ..steering.refitting import refit
from ..steering.steps import Step


def lagrangian(recipe: Recipe) -> Predictor:
    return steer(recipe, Folds.of(recipe.problem)).build()


def steer(recipe: Recipe, folds: Folds, start: Multipliers | None = None) -> Step:
    """What the search calls, as it shares the folds between trials and carries the multipliers over."""
    if booster := as_booster(recipe.learner):
        return boost(booster, recipe, folds, start)
    return refit(recipe, folds, start)
