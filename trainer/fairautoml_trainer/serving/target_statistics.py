"""A scorer that also reads the mean outcome of a row's categories."""

from dataclasses import dataclass

import numpy as np

from .predictors import Scorer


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
