"""One small model of the training rows, for what must be known before the search."""

from dataclasses import replace

import numpy as np

from ..learners.base import Recipe
from ..learners.xgboost import XGBoost
from ..problem import Problem
from ..serving.predictors import Predictor

_CONFIG = {"n_estimators": 30, "max_leaves": 16, "learning_rate": 0.25}
_ROWS = 20_000


def fit_pilot(problem: Problem, for_the_loss: bool = True) -> Predictor:
    """Unless it is `for_the_loss`, no label is weighted up, so that its scores are chances."""
    train = problem.train
    sample = train.take(
        (np.arange(len(train)) if train.has_outcome is None else np.flatnonzero(train.has_outcome))[:_ROWS]
    )
    recipe = Recipe(XGBoost(), _CONFIG, replace(problem, train=sample), seed=0)
    return recipe.fit_plain() if for_the_loss else recipe.fit(sample.x, sample.y, sample.weighted(np.ones(len(sample))))
