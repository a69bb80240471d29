"""LightGBM, as FLAML runs it."""

import lightgbm
import numpy as np

from ..problem import Problem
from ..serving.boosters import LightGBMScorer
from .base import Config, Derivatives, Space, TrainingSet, flaml_space
from .boosting import NATIVE_CATEGORIES, configs, fits_medians, log_space, monotone, split_config
from .folds import Fold


class LightGBM:
    relative_cost = 1.0
    known_good = configs(
        ("learning_rate", "num_leaves", "min_child_samples", "reg_lambda", "colsample_bytree", NATIVE_CATEGORIES),
        (0.35, 10, 20, 5.0, 0.6, True),
        (0.15, 7, 20, 5.0, 0.6, True),
        (0.12, 24, 20, 10.0, 0.6, True),
    )

    def space(self, problem: Problem) -> Space:
        return flaml_space("LGBMEstimator", problem)

    def good_start(self, problem: Problem) -> Config:
        return {"n_estimators": 100, "num_leaves": 16}

    def quick_space(self) -> Space:
        return log_space(
            learning_rate=(0.03, 0.4),
            num_leaves=(3, 512),
            min_child_samples=(2, 256),
            reg_lambda=(0.1, 200.0),
            colsample_bytree=(0.2, 1.0),
        )

    def fit(self, config: Config, data: TrainingSet) -> LightGBMScorer:
        params, rounds, native = _settings(config, data.categories, data.seed)
        params |= _objective(data) | {"force_col_wise": True}  # otherwise LightGBM chooses by timing both ways
        params |= monotone(data.directions, data.categories)
        rows = lightgbm.Dataset(data.x, data.y, weight=data.weights, params=params, categorical_feature=native)
        return LightGBMScorer(lightgbm.train(params, rows, rounds).model_to_string().encode())

    def grow(self, config: Config, fold: Fold, seed: int) -> "_Growth":
        problem = fold.problem
        params, _, native = _settings(config, problem.categories, seed)
        binning = {name: params[name] for name in ("max_bin", "seed", "num_threads", "verbosity")}
        binning["feature_pre_filter"] = False  # which would tie the bins to one leaf size
        if (key := f"LightGBM {any(native)} {params['max_bin']}") not in fold.matrices:
            train = lightgbm.Dataset(problem.train.x, problem.train.y, params=binning, categorical_feature=native)
            fold.matrices[key] = [train, train.create_valid(fold.held_out.x, fold.held_out.y, params=binning)]
        params |= binning | {"objective": "none", "metric": "none", "force_row_wise": True}
        params |= monotone(problem.directions, problem.categories)
        params["num_class"] = problem.target.classes if problem.target.classes > 2 else 1
        return _Growth(params, *fold.matrices[key])


class _Growth:
    def __init__(self, params: Config, train: lightgbm.Dataset, held_out: lightgbm.Dataset) -> None:
        self._booster = lightgbm.Booster(params, train)
        self._booster.add_valid(held_out, "held out")
        self._kept_after = [0]  # a round that finds no split is dropped

    def add_round(self, derivatives: Derivatives) -> None:
        self._booster.update(fobj=lambda raw_scores, _: derivatives(raw_scores))
        self._kept_after.append(self._booster.current_iteration())

    def held_out_margins(self) -> np.ndarray:
        seen = []

        def note(raw_scores: np.ndarray, _: lightgbm.Dataset) -> tuple[str, float, bool]:
            seen.append(raw_scores)
            return "", 0.0, False

        self._booster.eval_valid(note)  # the one public way to the margins that LightGBM keeps up to date
        return seen[0]

    def scorer(self, rounds: int) -> LightGBMScorer:
        return LightGBMScorer(self._booster.model_to_string(self._kept_after[rounds]).encode())


def _settings(config: Config, categories: list[int], seed: int) -> tuple[Config, int, list[int]]:
    params, rounds, native = split_config(config, categories)
    params["max_bin"] = 2 ** params.pop("log_max_bin", 8) - 1
    return params | {"num_threads": 1, "seed": seed, "verbosity": -1}, rounds, np.flatnonzero(native).tolist()


def _objective(data: TrainingSet) -> Config:
    if data.classes > 2:
        return {"objective": "multiclass", "num_class": data.classes}
    return {"objective": "binary" if data.classes else "l1" if fits_medians(data) else "l2"}
