"""One small model of the training rows, for what must be known before the search."""

from dataclasses import replace

import numpy as np

from ...learners.base import Recipe
from ...learners.xgboost import XGBoost
from ...problem import Problem
from ...samples import Sample
from ...serving.predictors import Predictor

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


def with_imputed_outcomes(problem: Problem) -> Problem:
    """Draws outcomes for applicants who have none, for mitigations to train on. Without one, such a row costs nothing
    to select, and a selection rate would be met with the least promising of them."""
    if problem.train.has_outcome is None:
        return problem
    pilot, classes, random = fit_pilot(problem, for_the_loss=False), problem.target.classes, np.random.default_rng(0)

    def imputed(sample: Sample) -> Sample:
        if sample.has_outcome is None:
            return sample
        drawn = pilot.score(sample.rows, classes)
        if classes:
            chances = drawn if classes > 2 else np.column_stack([1 - drawn, drawn])
            drawn = (random.random((len(sample), 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
        return replace(sample, y=np.where(sample.has_outcome, sample.y, drawn))

    return replace(problem, train=imputed(problem.train), validation=imputed(problem.validation))
