"""Why a decision was unfavourable: the features that cost it most, against those who were only just approved."""

from dataclasses import dataclass

import numpy as np

from .predictors import Predictor, Rows

# A 32-bit sum leaves this much of a feature that no tree reads.
_NOTHING = 1e-6


@dataclass
class Reasons:
    favorable: int
    reference: np.ndarray
    """Each feature's mean contribution among those who were only just approved."""

    def places(self, predictor: Predictor, rows: Rows, decisions: np.ndarray, count: int) -> np.ndarray:
        """For each row, that many features, the costliest first. -1 stands where there is no further one."""
        places = np.full((len(decisions), count), -1)
        if (is_refused := decisions != self.favorable).any():
            excess = predictor.contributions(rows.take(is_refused))[:, :-1] - self.reference
            costs = -excess if self.favorable else excess
            order = np.argsort(-costs, axis=1, kind="stable")[:, :count]
            places[is_refused, : order.shape[1]] = np.where(np.take_along_axis(costs, order, 1) > _NOTHING, order, -1)
        return places
