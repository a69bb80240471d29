"""Predictors that read a row's group. A blank or unconstrained group gets the plain model's decision."""

from dataclasses import dataclass

import numpy as np

from .predictors import Predictor, Rows, Scorer


@dataclass
class GroupCutoffs(Predictor):
    """Each group has a few cut-offs on the score, and a row draws one of them with the group's chances."""

    scorer: Scorer
    cutoffs: np.ndarray
    chances: np.ndarray
    reads_groups = True

    @property
    def is_randomized(self) -> bool:
        return bool((np.count_nonzero(self.chances, axis=1) > 1).any())

    def predict(self, rows: Rows) -> np.ndarray:
        assert rows.group is not None
        group = np.minimum(rows.group, len(self.cutoffs) - 1)
        drawn = (rows.draw()[:, None] >= self.chances.cumsum(axis=1)[group, :-1]).sum(axis=1)
        return (self.scorer.score(rows.x) > self.cutoffs[group, drawn]).astype(np.int64)

    def score(self, rows: Rows, classes: int) -> np.ndarray:
        return self.scorer.score(rows.x)


@dataclass
class QuantileMap:
    """Moves one group's values of one feature to the same quantiles of a distribution that all groups share."""

    feature: int
    group: int
    own: np.ndarray
    shared: np.ndarray


@dataclass
class Repaired(Predictor):
    maps: list[QuantileMap]
    inner: Predictor
    reads_groups = True

    def predict(self, rows: Rows) -> np.ndarray:
        return self.inner.predict(Rows(repair(self.maps, rows)))

    def score(self, rows: Rows, classes: int) -> np.ndarray:
        return self.inner.score(Rows(repair(self.maps, rows)), classes)


def repair(maps: list[QuantileMap], rows: Rows) -> np.ndarray:
    x = rows.x.copy()
    for each in maps:
        chosen = (rows.group == each.group) & ~np.isnan(x[:, each.feature])
        x[chosen, each.feature] = np.interp(x[chosen, each.feature], each.own, each.shared)
    return x
