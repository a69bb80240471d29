"""Feldman et al. (2015): gives each numeric feature one distribution in all groups, keeping the order within each.

The method is defined for ordered features, so categories pass through, and can still stand in for the attribute.
"""

from collections.abc import Iterator

import numpy as np

from ..learners.base import Recipe
from ..serving.by_group import QuantileMap, Repaired, repair
from . import Abilities

# Without the extremes, which would be single people's values.
_LEVELS = np.linspace(0.01, 0.99, 99)


@Abilities(fits=lambda _: 1)
def disparate_impact_repair(recipe: Recipe) -> Repaired:
    problem, train = recipe.problem, recipe.problem.train
    numeric = [feature for feature, categories in enumerate(problem.categories) if not categories]
    groups = problem.constraints[0].constrained
    even = train.evenly_weighted()
    maps = [each for feature in numeric for each in _maps(feature, even.x[:, feature], even.groups[0], groups)]
    return Repaired(maps, recipe.fit(repair(maps, train.rows), train.y, problem.loss.weights(train)))


def _maps(feature: int, values: np.ndarray, codes: np.ndarray, groups: int) -> Iterator[QuantileMap]:
    known = {group: values[(codes == group) & ~np.isnan(values)] for group in range(groups)}
    quantiles = {group: np.quantile(own, _LEVELS) for group, own in known.items() if len(own)}
    for group, own in quantiles.items():
        shared = np.median(list(quantiles.values()), axis=0)
        # A value that fills several quantiles goes to the middle one of them.
        distinct, first, count = np.unique(own, return_index=True, return_counts=True)
        yield QuantileMap(feature, group, distinct, shared[first + count // 2])
