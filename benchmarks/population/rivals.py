"""Other ways to a lender's score. Each gives scores, from the plain one to the fairest, to be cut at a rate."""

import itertools
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .cells import Cell, Limit
from .fits import Fit, Rows, ours

_PRICES = 0, 0.02, 0.04, 0.06, 0.075, 0.09, 0.1, 0.11, 0.12, 0.135
_TEMPERATURE = 0.5
_RATIOS = 0.5, 0.7, 0.75, 0.8, 0.85
_RELEASE_TRIALS = 4


def tuned_xgboost(cell: Cell, _limits: list[Limit], sample: pd.DataFrame, seed: int) -> Fit:
    """The best of 12 settings by early stopping on a quarter of the sample, refitted to all of it."""
    rows, tried = Rows(cell, sample, seed), []
    (x, y), held_out = rows.training(), rows.held_out()[:2]
    for leaves, least, columns in itertools.product((6, 16, 48), (1, 10), (0.4, 0.8)):
        shape = {"max_leaves": leaves, "min_child_weight": least, "colsample_bytree": columns}
        shape |= {"learning_rate": 0.05, "reg_lambda": 5}
        model = rows.classifier(**shape, n_estimators=2000, early_stopping_rounds=40)
        model.fit(x, y, eval_set=[held_out], verbose=False)
        tried.append((model.best_score, shape | {"n_estimators": model.best_iteration + 1}))
    best = rows.classifier(**min(tried, key=lambda each: each[0])[1]).fit(rows.features(sample), rows.y)
    return Fit("Fitted", merits=[lambda frame: best.predict_proba(rows.features(frame))[:, 1]])


def penalty(cell: Cell, _limits: list[Limit], sample: pd.DataFrame, seed: int) -> Fit:
    """Log loss plus a price on the gap in a smoothed decision at the cut-off. It is fitted to the whole sample."""
    rows = Rows(cell, sample, seed)
    is_behind = rows.groups == pd.Series(rows.y).groupby(rows.groups).mean().idxmin()
    signs = np.where(is_behind, -1 / is_behind.mean(), 1 / (1 - is_behind.mean()))

    def derivatives(price: float, y: np.ndarray, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        past = margins - np.quantile(margins, 1 - (cell.rate or 0))
        chances, approved = (1 / (1 + np.exp(-each)) for each in (margins, past / _TEMPERATURE))
        return chances - y + 2 * price * signs * approved * (1 - approved) / _TEMPERATURE, chances * (1 - chances)

    def merit(price: float) -> Any:
        shape = {"max_leaves": 10, "learning_rate": 0.15, "min_child_weight": 2, "reg_lambda": 5}
        shape |= {"n_estimators": 120, "colsample_bytree": 0.6, "base_score": rows.y.mean()}
        model = rows.classifier(**shape, objective=lambda *given: derivatives(price, *given))
        model.fit(rows.features(sample), rows.y)
        return lambda frame: model.predict(rows.features(frame), output_margin=True)

    return Fit("Fitted", merits=list(map(merit, _PRICES)))


def release_scores(cell: Cell, limits: list[Limit], sample: pd.DataFrame, seed: int) -> Fit:
    """The release takes no decision, so its models for several limits are cut at the rate afterwards."""
    undecided, sign = replace(cell, rate=None), 1 if cell.population.favorable == cell.population.positive else -1
    search = undecided.spec(limits, seed)["search"] | {"maxTrials": _RELEASE_TRIALS}
    fits = (ours(undecided, [replace(limits[0], bound=ratio)], sample, seed, search=search) for ratio in _RATIOS)

    def merit(predict: Any, frame: pd.DataFrame) -> np.ndarray:
        return sign * predict(frame, {"score": True})

    return Fit("Fitted", merits=[partial(merit, fit.predict) for fit in fits if fit.predict])
