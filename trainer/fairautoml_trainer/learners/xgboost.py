"""XGBoost with leaf-wise trees, as FLAML runs it."""

from typing import Any

import numpy as np
import xgboost

from ..problem import Problem
from ..serving.boosters import XGBoostScorer
from .base import Config, Derivatives, Space, TrainingSet, flaml_space
from .boosting import NATIVE_CATEGORIES, configs, fits_medians, log_space, monotone, split_config
from .folds import Fold

_FIXED = {"max_depth": 0, "grow_policy": "lossguide", "tree_method": "hist", "nthread": 1, "verbosity": 0}


class XGBoost:
    relative_cost = 1.6
    known_good = configs(
        ("learning_rate", "max_leaves", "min_child_weight", "reg_lambda", "colsample_bytree", NATIVE_CATEGORIES),
        (0.35, 10, 2.0, 5.0, 0.6, True),
        (0.15, 7, 2.0, 5.0, 0.6, True),
        (0.12, 24, 2.0, 10.0, 0.6, True),
    )

    def space(self, problem: Problem) -> Space:
        return flaml_space("XGBoostSklearnEstimator", problem)

    def good_start(self, problem: Problem) -> Config:
        return {"n_estimators": 100, "max_leaves": 16}

    def quick_space(self) -> Space:
        return log_space(
            learning_rate=(0.03, 0.4),
            max_leaves=(3, 512),
            min_child_weight=(0.1, 64.0),
            reg_lambda=(0.1, 200.0),
            colsample_bytree=(0.2, 1.0),
        )

    def fit(self, config: Config, data: TrainingSet) -> XGBoostScorer:
        params, rounds, native = split_config(config, data.categories)
        params |= _objective(data) | _FIXED | monotone(data.directions, data.categories) | {"seed": data.seed}
        matrix = xgboost.QuantileDMatrix(data.x, data.y, weight=data.weights, **_reading(native))
        return XGBoostScorer(bytes(xgboost.train(params, matrix, rounds).save_raw("ubj")))

    def grow(self, config: Config, fold: Fold, seed: int) -> "_Growth":
        problem = fold.problem
        params, _, native = split_config(config, problem.categories)
        if (key := f"XGBoost {any(native)}") not in fold.matrices:
            # The labels only tell XGBoost how many margins a row has.
            labels = np.zeros((len(problem.train), problem.target.classes if problem.target.classes > 2 else 1))
            train = xgboost.QuantileDMatrix(problem.train.x, labels, **_reading(native))
            fold.matrices[key] = [train, xgboost.DMatrix(fold.held_out.x, **_reading(native))]
        params |= _FIXED | monotone(problem.directions, problem.categories)
        return _Growth(params | {"seed": seed, "base_score": 0.0}, fold.matrices[key])


class _Growth:
    def __init__(self, params: Config, matrices: list[xgboost.DMatrix]) -> None:
        self._booster, self._matrices, self._rounds = xgboost.Booster(params, matrices), matrices, 0

    def add_round(self, derivatives: Derivatives) -> None:
        gradients, hessians = derivatives(self._raw_scores(self._matrices[0]))
        self._booster.boost(self._matrices[0], self._rounds, grad=gradients, hess=hessians)
        self._rounds += 1

    def held_out_margins(self) -> np.ndarray:
        return self._raw_scores(self._matrices[1])

    def scorer(self, rounds: int) -> XGBoostScorer:
        return XGBoostScorer(bytes(self._booster[:rounds].save_raw("ubj")))

    def _raw_scores(self, matrix: xgboost.DMatrix) -> np.ndarray:
        return self._booster.predict(matrix, output_margin=True, validate_features=False)


def _reading(native: list[bool]) -> dict[str, Any]:
    kinds = {"feature_types": ["c" if each else "q" for each in native], "enable_categorical": True}
    return {"nthread": 1} | (kinds if any(native) else {})


def _objective(data: TrainingSet) -> Config:
    if data.classes > 2:
        return {"objective": "multi:softprob", "num_class": data.classes}
    if data.classes:
        return {"objective": "binary:logistic"}
    return {"objective": "reg:absoluteerror" if fits_medians(data) else "reg:squarederror"}
