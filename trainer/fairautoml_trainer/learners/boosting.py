"""What the two boosters share."""

from ..losses import LOSSES
from .base import Config, Space, TrainingSet
from .flaml_import import flaml_module

NATIVE_CATEGORIES = "native_categories"
"""In a configuration: split on sets of categories, not on the order of their codes."""
# With more, a split could pick out the few rows of each, and they would not fit a byte.
_MOST_NATIVE_CATEGORIES = 255


def split_config(config: Config, categories: list[int]) -> tuple[Config, int, list[bool]]:
    """The library's own parameters, the rounds of a fit that cannot stop early, and which features are categories."""
    params = dict(config)
    rounds = params.pop("n_estimators", None) or round(10 / params["learning_rate"])
    native = params.pop(NATIVE_CATEGORIES, False)
    return params, rounds, [native and 0 < count <= _MOST_NATIVE_CATEGORIES for count in categories]


def monotone(directions: dict[int, int], categories: list[int]) -> Config:
    signs = tuple(directions.get(place, 0) for place in range(len(categories)))
    return {"monotone_constraints": signs} if directions else {}


def fits_medians(data: TrainingSet) -> bool:
    """Both libraries do that by setting each leaf afresh, which would break a direction."""
    return LOSSES[data.loss].is_absolute and not data.directions


def log_space(**ranges: tuple[float, float]) -> Space:
    """Each range is searched on a log scale, in whole numbers if its ends are."""
    tune = flaml_module("flaml.tune")
    domains = {
        name: tune.lograndint(low, high + 1) if isinstance(low, int) else tune.loguniform(low, high)
        for name, (low, high) in ranges.items()
    }
    domains[NATIVE_CATEGORIES] = tune.choice([True, False])
    return {name: {"domain": domain} for name, domain in domains.items()}


def configs(names: tuple[str, ...], *points: tuple[float, ...]) -> list[Config]:
    return [dict(zip(names, point, strict=True)) for point in points]
