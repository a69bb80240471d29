"""A scorer that also reads the mean outcome of a row's categories."""

from dataclasses import dataclass

import numpy as np

from .predictors import Scorer, contributions_of, is_additive


@dataclass
class TargetStatistics:
    columns: list[int]
    means: list[np.ndarray]
    """For each column, a row for each code and a last one for a blank."""

    def extend(self, x: np.ndarray) -> np.ndarray:
        codes = np.nan_to_num(x[:, self.columns], nan=-1).astype(np.intp)
        return np.hstack([x, *(means[own] for means, own in zip(self.means, codes.T, strict=True))])


@dataclass
class WithTargetStatistics:
    statistics: TargetStatistics
    scorer: Scorer

    def score(self, x: np.ndarray) -> np.ndarray:
        return self.scorer.score(self.statistics.extend(x))

    @property
    def is_additive(self) -> bool:
        return is_additive(self.scorer)

    def contributions(self, x: np.ndarray) -> np.ndarray:
        """A mean's contribution is its column's."""
        extended, width = contributions_of(self.scorer, self.statistics.extend(x)), x.shape[1]
        extended[:, self.statistics.columns] += extended[:, width:-1]
        return np.hstack([extended[:, :width], extended[:, -1:]])
