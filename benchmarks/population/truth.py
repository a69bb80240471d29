"""A model's true figures, on the rest of the population. It shares no code with the audit that it checks."""

from typing import Any

import numpy as np
import pandas as pd

from .cells import Limit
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
