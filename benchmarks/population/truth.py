"""A model's true figures, on the rest of the population. It shares no code with the audit that it checks."""

from typing import Any

import numpy as np
import pandas as pd

from .cells import Cell, Limit
from .populations import Population


def judge(population: Population, limits: list[Limit], rest: pd.DataFrame, answers: np.ndarray) -> dict[str, Any]:
    """Returns the loss, the first limit's value, and whether all the limits hold."""
    truth, said = rest[population.target], pd.Series(answers, rest.index)
    errors = (said - truth) ** 2 if population.loss == "MSE" else said != truth
    loss = errors.groupby(truth).mean().mean() if population.loss == "BalancedError" else errors.mean()

    def value(limit: Limit) -> float:
        groups = rest[limit.attribute]
        if limit.kind == "loss":
            return errors.groupby(groups).mean().max()
        if limit.kind == "ratio":
            rates = (said == population.favorable).groupby(groups).mean()
            return rates.min() / rates.max() if rates.any() else 1.0
        labels = truth.unique() if population.positive is None else [population.positive]
        strata = [truth == label for label in truth.unique()] if limit.kind == "odds" else [truth.notna()]
        return max(np.ptp((said == label)[among].groupby(groups).mean()) for label in labels for among in strata)

    values = {limit: value(limit) for limit in limits}
    is_within = all(
        own >= limit.bound if limit.kind == "ratio" else own <= limit.bound for limit, own in values.items()
    )
    return {"loss": round(float(loss), 5), "value": round(float(values[limits[0]]), 5), "within": bool(is_within)}


def judge_scores(
    cell: Cell, limits: list[Limit], rest: pd.DataFrame, answers: np.ndarray, chances: np.ndarray
) -> dict[str, Any]:
    """As `judge`, at the worst of the model's cut-off and every half point of the range; and a lender's figures."""
    own = cell.population
    merits = chances if own.positive == own.favorable else 1 - chances
    rates = np.arange(cell.range[0], cell.range[1] + 1e-9, 0.005) if cell.range else np.empty(0)
    in_range = (np.where(merits > np.quantile(merits, 1 - rate), own.favorable, 1 - own.favorable) for rate in rates)
    results = [judge(own, limits, rest, each) for each in (answers, *in_range)]
    worst = (min if limits[0].kind == "ratio" else max)(results, key=lambda result: result["value"])
    misses = pd.Series(chances - (rest[own.target] == own.positive).to_numpy())
    by_tenth = misses.groupby(pd.qcut(pd.Series(chances).rank(method="first"), 10)).mean()
    # At exactly the rate, as the rivals are: half a point more adds as much to the bad rate as a worse model.
    approved = merits > np.quantile(merits, 1 - cell.rate) if cell.rate else answers == own.favorable
    figures = dict(zip(("ratio", "bad_rate", "auc"), _lending(own, rest, merits, approved), strict=True))
    figures |= {"rate": (answers == own.favorable).mean(), "calibration": by_tenth.abs().mean()}
    return worst | {name: round(float(value), 5) for name, value in figures.items()}


def judge_merit(cell: Cell, rest: pd.DataFrame, merits: np.ndarray) -> list[float]:
    """Of a score that is cut at the cell's rate: the ratio, the bad rate of the approved, and the AUC."""
    return _lending(cell.population, rest, merits, merits > np.quantile(merits, 1 - (cell.rate or 0)))


def _lending(population: Population, rest: pd.DataFrame, merits: np.ndarray, approved: np.ndarray) -> list[float]:
    is_good = (rest[population.target] == population.favorable).to_numpy()
    rates = pd.Series(approved, rest.index).groupby(rest[population.attribute]).mean()
    auc = (pd.Series(merits).rank()[is_good].mean() - (is_good.sum() + 1) / 2) / (~is_good).sum()
    return [round(float(each), 5) for each in (rates.min() / rates.max(), 1 - is_good[approved].mean(), auc)]
