"""Maps from scores to probabilities. Each is the same for everyone."""

from dataclasses import dataclass

import numpy as np

from .predictors import Predictor, Rows, log_odds_of, probabilities


@dataclass
class RisingMap:
    """Of two classes: straight lines between knots, from the score's log-odds to the true ones."""

    knots: np.ndarray
    values: np.ndarray

    def of(self, predictor: Predictor, rows: Rows) -> np.ndarray:
        return self.at(predictor.log_odds(rows))

    def at(self, log_odds: np.ndarray) -> np.ndarray:
        return probabilities(np.interp(log_odds, self.knots, self.values))

    def log_odds_at(self, probability: float) -> float:
        return float(np.interp(log_odds_of(np.array(probability)), self.values, self.knots))


@dataclass
class TemperatureMap:
    """Of several classes: one factor on the scores' logarithms, and a shift for each class."""

    factor: float
    shifts: np.ndarray

    def of(self, predictor: Predictor, rows: Rows) -> np.ndarray:
        return probabilities(self.factor * logarithms(predictor.score(rows, len(self.shifts))) + self.shifts)


def logarithms(scores: np.ndarray) -> np.ndarray:
    """A forest can give a class no vote at all."""
    return np.log(np.maximum(scores.astype(np.float64), 1e-6))


Calibrator = RisingMap | TemperatureMap
