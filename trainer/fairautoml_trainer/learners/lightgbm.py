"""LightGBM, as FLAML runs it."""

import lightgbm

from ..problem import Problem
from ..serving.boosters import LightGBMScorer
from .base import Config, Space, TrainingSet, flaml_space


class LightGBM:
    relative_cost = 1.0

    def space(self, problem: Problem) -> Space:
        return flaml_space("LGBMEstimator", problem)

    def good_start(self, problem: Problem) -> Config:
        return {"n_estimators": 100, "num_leaves": 16}

    def fit(self, config: Config, data: TrainingSet) -> LightGBMScorer:
        params = config | _objective(data) | {"num_threads": 1, "seed": data.seed, "verbosity": -1}
        params["force_col_wise"] = True  # otherwise LightGBM chooses by timing both ways
        params["max_bin"] = 2 ** params.pop("log_max_bin") - 1
        rounds = params.pop("n_estimators")
        booster = lightgbm.train(params, lightgbm.Dataset(data.x, data.y, weight=data.weights, params=params), rounds)
        return LightGBMScorer(booster.model_to_string().encode())


def _objective(data: TrainingSet) -> Config:
    if data.classes > 2:
        return {"objective": "multiclass", "num_class": data.classes}
    return {"objective": "binary" if data.classes else "l1" if data.loss == "MAE" else "l2"}
