"""Adapts our constraints and learners to fairlearn's reductions.

fairlearn's own moments take one constraint, two classes and no blank groups, so we hand it a moment of our own. It
weighs rows for two classes only, so the oracle ignores its weights and takes the costs from the moment.
"""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from fairlearn.reductions import Moment

from ..learners.base import Recipe
from ..serving.predictors import Predictor, Rows
from .inequalities import Inequalities

Predict = Callable[[np.ndarray], np.ndarray]


class _Objective(Moment):
    def __init__(self, system: Inequalities) -> None:
        super().__init__()
        self.system = system

    def load_data(self, X: np.ndarray, y: np.ndarray) -> None:
        self.X, self._y = X, pd.Series(y)

    def gamma(self, predictor: Predict) -> pd.Series:
        return pd.Series([self.system.objective(predictor(self.X))])

    def signed_weights(self, lambda_vec: pd.Series | None = None) -> pd.Series:
        return pd.Series(1.0, index=self._y.index)


class Constraints(_Objective):
    # GridSearch reads these even when it is given a grid.
    pos_basis = neg_basis = neg_basis_present = default_objective_lambda_vec = None
    multipliers: np.ndarray

    def __deepcopy__(self, _memo: object) -> Self:
        return self  # the oracle must see the multipliers that fairlearn sets

    @property
    def index(self) -> pd.Index:
        return pd.RangeIndex(len(self.system.bounds))

    def default_objective(self) -> Moment:
        return _Objective(self.system)

    def gamma(self, predictor: Predict) -> pd.Series:
        return pd.Series(self.system.left_sides(predictor(self.X)))

    def bound(self) -> pd.Series:
        return pd.Series(self.system.bounds)

    def project_lambda(self, lambda_vec: pd.Series) -> pd.Series:
        return lambda_vec

    def signed_weights(self, lambda_vec: pd.Series | None = None) -> pd.Series:
        self.multipliers = np.asarray(lambda_vec, dtype=np.float64)
        return super().signed_weights()


class Oracle:
    """The estimator that a reduction clones and fits: the best response to the latest multipliers."""

    predictor: Predictor

    def __init__(self, recipe: Recipe, constraints: Constraints) -> None:
        self.recipe, self.constraints = recipe, constraints

    def __deepcopy__(self, _memo: object) -> Self:
        return copy.copy(self)

    def fit(self, x: np.ndarray, _y: Any, sample_weight: Any) -> Self:
        self.predictor = best_response(self.recipe, self.constraints.system, self.constraints.multipliers)
        self._decisions = self.predictor.predict(Rows(x))
        return self

    def predict(self, _x: np.ndarray) -> np.ndarray:
        """The reductions ask only about the training rows, but more than once."""
        return self._decisions


def best_response(recipe: Recipe, system: Inequalities, multipliers: np.ndarray) -> Predictor:
    train = recipe.problem.train
    if not recipe.problem.target.classes:
        return recipe.fit(train.x, train.y, system.regression_weights(multipliers))
    costs = system.class_costs(multipliers)
    return recipe.fit_to_savings(costs.max(axis=1, keepdims=True) - costs)
