"""What a learner is, and `Recipe`: a learner with one configuration, which a mitigation can fit at will."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, cast

import numpy as np

from ..problem import Problem
from ..serving.predictors import Classifier, Constant, Predictor, Regressor, Scorer
from .flaml_import import flaml_module
from .folds import Fold

Derivatives = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From the training rows' margins to their gradients and Hessians."""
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
    directions: dict[int, int] = field(default_factory=dict)
    """By feature: 1 if the score must never fall with it, and -1 if it must never rise."""


class Learner(Protocol):
    relative_cost: float
    """The cost of its cheapest fit, where LightGBM's is 1. Untried learners go cheapest first."""

    def space(self, problem: Problem) -> Space: ...

    def good_start(self, problem: Problem) -> Config:
        """Values that usually do well, in place of the space's initial ones."""

    def fit(self, config: Config, data: TrainingSet) -> Scorer:
        """Fits on one thread, and returns a dataclass that `serving.storage` can save."""


class Growth(Protocol):
    """A booster in the making. Its margins start at 0: one for each row, and over two classes for each class."""

    def add_round(self, derivatives: Derivatives) -> None: ...

    def held_out_margins(self) -> np.ndarray: ...

    def scorer(self, rounds: int) -> Scorer:
        """Gives the margins after that many rounds."""


class Booster(Learner, Protocol):
    """A learner that can be grown a round at a time. Its configurations have a `learning_rate`."""

    known_good: list[Config]
    """Points of `quick_space` that between them suit most tables, the quickest first."""

    def quick_space(self) -> Space:
        """The space under `start: Auto`. Without `n_estimators`, the held-out rows decide when to stop."""

    def grow(self, config: Config, fold: Fold, seed: int) -> Growth: ...


def as_booster(learner: Learner) -> Booster | None:
    """A subclass that changes `fit` or `space` alone is no booster, as growing it would pass over the change."""
    nearest = next(vars(kind) for kind in type(learner).__mro__ if {"fit", "space", "grow"} & vars(kind).keys())
    return cast(Booster, learner) if "grow" in nearest else None


@dataclass(frozen=True)
class Recipe:
    learner: Learner
    config: Config
    problem: Problem
    seed: int

    def fit_plain(self) -> Predictor:
        train = self.problem.train
        train = train if train.has_outcome is None else train.take(train.has_outcome)
        return self.fit(train.x, train.y, self.problem.loss.weights(train))

    def fit(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Predictor:
        if (y == y[0]).all():
            return Constant(y[0].item())
        if self.problem.target.classes:
            return Classifier(self.fit_scorer(x, y, weights))
        # Standardised, so that one search space suits targets of any range.
        center, scale = float(y.mean()), float(y.std())
        return Regressor(self.fit_scorer(x, (y - center) / scale, weights), center, scale)

    def fit_to_savings(self, savings: np.ndarray) -> Predictor:
        """Fits to costs. A training row stands once for each class, weighted by what that class saves against its
        costliest; with two classes that is the relabelling of Agarwal et al. (2018)."""
        rows, classes = np.nonzero(savings)
        return self.fit(self.problem.train.x[rows], classes, savings[rows, classes])

    def fit_scorer(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Scorer:
        problem = self.problem
        classes, loss = problem.target.classes, problem.loss.name
        data = TrainingSet(
            x, y, weights / weights.mean(), problem.categories, classes, loss, self.seed, problem.directions
        )
        return self.learner.fit(self.config, data)


def flaml_space(estimator: str, problem: Problem) -> Space:
    kind = {0: "regression", 2: "binary"}.get(problem.target.classes, "multiclass")
    task = flaml_module("flaml.automl.task.factory").task_factory(kind)
    return getattr(flaml_module("flaml.automl.model"), estimator).search_space(
        data_size=problem.train.x.shape, task=task
    )
