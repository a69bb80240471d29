"""XGBoost with leaf-wise trees, as FLAML runs it."""

import xgboost

from ..problem import Problem
from ..serving.boosters import XGBoostScorer
from .base import Config, Space, TrainingSet, flaml_space


class XGBoost:
    relative_cost = 1.6

    def space(self, problem: Problem) -> Space:
        return flaml_space("XGBoostSklearnEstimator", problem)

    def good_start(self, problem: Problem) -> Config:
        return {"n_estimators": 100, "max_leaves": 16}

    def fit(self, config: Config, data: TrainingSet) -> XGBoostScorer:
        params = config | _objective(data) | {"max_depth": 0, "grow_policy": "lossguide", "tree_method": "hist"}
        params |= {"nthread": 1, "seed": data.seed, "verbosity": 0}
        rounds = params.pop("n_estimators")
        matrix = xgboost.QuantileDMatrix(data.x, data.y, weight=data.weights, nthread=1)
        return XGBoostScorer(bytes(xgboost.train(params, matrix, rounds).save_raw("ubj")))


def _objective(data: TrainingSet) -> Config:
    if data.classes > 2:
        return {"objective": "multi:softprob", "num_class": data.classes}
    if data.classes:
        return {"objective": "binary:logistic"}
    return {"objective": "reg:absoluteerror" if data.loss == "MAE" else "reg:squarederror"}
