"""What a learner is, and `Recipe`: a learner with one configuration, which a mitigation can fit at will."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ..problem import Problem
from ..serving.predictors import Classifier, Constant, Predictor, Regressor, Scorer

Config = dict[str, Any]
Space = dict[str, dict[str, Any]]
"""FLAML's format: each name has a `domain`, and perhaps an `init_value` and a `low_cost_init_value`."""


@dataclass(frozen=True)
class TrainingSet:
    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    categories: list[int]
    classes: int
    """0 for regression, whose target is standardised."""
    loss: str
    seed: int


class Learner(Protocol):
    relative_cost: float
    """The cost of its cheapest fit, where LightGBM's is 1. Untried learners go cheapest first."""

    def space(self, problem: Problem) -> Space: ...

    def good_start(self, problem: Problem) -> Config:
        """Values that usually do well, in place of the space's initial ones."""

    def fit(self, config: Config, data: TrainingSet) -> Scorer:
        """Fits on one thread, and returns a dataclass that `serving.storage` can save."""


@dataclass(frozen=True)
class Recipe:
    learner: Learner
    config: Config
    problem: Problem
    seed: int

    def fit_plain(self) -> Predictor:
        train = self.problem.train
        return self.fit(train.x, train.y, self.problem.loss.weights(train.y))

    def fit(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Predictor:
        if (y == y[0]).all():
            return Constant(y[0].item())
        if self.problem.target.classes:
            return Classifier(self.fit_scorer(x, y, weights))
        # Standardised, so that one search space suits targets of any range.
        center, scale = float(y.mean()), float(y.std())
        return Regressor(self.fit_scorer(x, (y - center) / scale, weights), center, scale)

    def fit_scorer(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Scorer:
        problem = self.problem
        classes, loss = problem.target.classes, problem.loss.name
        data = TrainingSet(x, y, weights / weights.mean(), problem.categories, classes, loss, self.seed)
        return self.learner.fit(self.config, data)


def flaml_space(estimator: str, problem: Problem) -> Space:
    from ..flaml_import import flaml  # takes seconds, and the workers never need it

    kind = {0: "regression", 2: "binary"}.get(problem.target.classes, "multiclass")
    task = flaml.automl.task.factory.task_factory(kind)
    return getattr(flaml.automl.model, estimator).search_space(data_size=problem.train.x.shape, task=task)
