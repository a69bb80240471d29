"""How each tool is fitted. Each imports its own libraries, as they are in different environments."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd

from .cells import Cell, Limit
from .fits import Fit, Rows, ours
from .rivals import penalty, release_scores, tuned_xgboost


def whole_budget(cell: Cell, limits: list[Limit], sample: pd.DataFrame, seed: int) -> Fit:
    """Ours, but any improvement is worth its cost."""
    with patch("fairautoml_trainer.search.strategies.stopping.worth_of_an_improvement", lambda *_: math.inf):
        return ours(cell, limits, sample, seed)


def oxonfair(cell: Cell, limits: list[Limit], sample: pd.DataFrame, seed: int) -> Fit:
    """With a second model that estimates the group, so that it too reads no attribute when it predicts."""
    from oxonfair import DataDict, FairPredictor
    from oxonfair import group_metrics as metrics

    rows, (limit,) = Rows(cell, sample, seed), limits
    gaps = {"parity": metrics.demographic_parity, "odds": metrics.equalized_odds_max, "ratio": metrics.disparate_impact}
    x, y, groups = rows.held_out()
    fair = FairPredictor(rows.booster(rows.y), DataDict(y, x, groups), inferred_groups=rows.booster(rows.groups))
    objective = metrics.accuracy if cell.population.loss == "Error" else metrics.balanced_accuracy
    fair.fit(objective, gaps[limit.kind], limit.bound)
    # One for each group, and one for the uncertain. It fails on a group that it inferred in no held-out row.
    fair.offset = np.pad(fair.offset, (0, rows.groups.max() + 2 - len(fair.offset)))
    return rows.fitted(lambda frame: fair.predict({"data": rows.features(frame)}))


def error_parity(cell: Cell, limits: list[Limit], sample: pd.DataFrame, seed: int) -> Fit:
    """The ceiling: it reads the attribute, in its scorer and for its thresholds."""
    from error_parity import RelaxedThresholdOptimizer

    rows, (limit,) = Rows(cell, sample, seed, reads_attribute=True), limits
    booster, share = rows.booster(rows.y), 0.5 if cell.population.loss == "Error" else rows.y.mean()
    fair = RelaxedThresholdOptimizer(
        predictor=lambda x: booster.predict_proba(x)[:, 1],
        constraint="demographic_parity" if limit.kind == "parity" else "equalized_odds",
        tolerance=limit.bound,
        false_pos_cost=share,
        false_neg_cost=1 - share,
        seed=seed,
    )
    x, y, groups = rows.held_out()
    fair.fit(x, y, group=groups)
    return rows.fitted(lambda frame: fair(rows.features(frame), group=rows.groups_of(frame)))


def _is_plain(cell: Cell) -> bool:
    is_binary = cell.population.task == "BinaryClassification"
    return (
        is_binary and cell.bound is not None and cell.also is None and not cell.decision and cell.budget == Cell.budget
    )


@dataclass(frozen=True)
class Tool:
    fit: Callable[[Cell, list[Limit], pd.DataFrame, int], Fit]
    takes: Callable[[Cell], bool] = lambda _: True
    environment: str | None = None
    """Its own virtual environment, in the project's folder."""
    is_release: bool = False


TOOLS = {
    "ours": Tool(ours),
    "whole budget": Tool(whole_budget, lambda cell: cell.budget > Cell.budget),
    "ours, Free": Tool(partial(ours, model={"otherDirections": "Free"})),
    "release": Tool(ours, lambda cell: not cell.decision, is_release=True),
    "release's score": Tool(release_scores, lambda cell: cell.is_loose, is_release=True),
    "penalty": Tool(penalty, lambda cell: cell.is_loose),
    "tuned XGBoost": Tool(tuned_xgboost, lambda cell: cell.is_loose),
    "OxonFair": Tool(oxonfair, _is_plain, ".venv-peers"),
    "error-parity": Tool(error_parity, lambda cell: _is_plain(cell) and cell.kind != "ratio", ".venv-ceiling"),
}
