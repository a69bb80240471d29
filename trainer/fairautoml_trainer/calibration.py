"""Fits the map from scores to probabilities, on rows that the scorer was not fitted to."""

import numpy as np

from .samples import Sample
from .serving.calibrators import RisingMap, TemperatureMap, logarithms
from .serving.predictors import log_odds_of, probabilities

_BEYOND_ANY_SCORE = 50.0


def fit_rising_map(sample: Sample, log_odds: np.ndarray) -> RisingMap:
    """Centred isotonic regression (Oron and Flournoy 2017) on bins of equal size. It has no flat part, so it keeps
    the ranking."""
    from scipy.optimize import isotonic_regression

    known, log_odds = sample.outcomes, log_odds[sample.known]
    weights = known.weighted(np.ones(len(known)))
    weights = weights / weights.mean()
    # Lines between bins are off by the square of their width, so the best count grows as the fifth root of the rows.
    count, in_order = round(2 * len(known) ** 0.2), np.sort(log_odds)
    bins = np.searchsorted(in_order[np.arange(1, count) * len(known) // count], log_odds)
    sums = np.array([np.bincount(bins, weights * each) for each in (1, known.y, log_odds)])
    rows, positives, places = sums[:, sums[0] > 0]
    # With one more row that is just average, no bin is sure.
    fit = isotonic_regression((positives + known.mean(known.y)) / (rows + 1), weights=rows)
    starts = fit.blocks[:-1]
    knots, values = np.add.reduceat(places, starts) / np.add.reduceat(rows, starts), log_odds_of(fit.x[starts])
    slope = np.ptp(values) / np.ptp(knots) if len(knots) > 1 else 1e-3
    ends = np.array([-_BEYOND_ANY_SCORE, _BEYOND_ANY_SCORE])
    low, high = values[[0, -1]] + slope * (ends - knots[[0, -1]])
    return RisingMap(np.r_[ends[0], knots, ends[1]], np.r_[low, values, high])


def fit_temperature_map(sample: Sample, scores: np.ndarray) -> TemperatureMap:
    """By the least log loss. The shifts undo any weights on the labels."""
    from scipy.optimize import minimize

    known, logs, classes = sample.outcomes, logarithms(scores[sample.known]), scores.shape[1]
    shares, is_label = known.weighted(np.ones(len(known))), np.eye(classes, dtype=bool)[known.y]
    shares = shares / shares.sum()

    def loss_and_slopes(point: np.ndarray) -> tuple[float, np.ndarray]:
        chances = probabilities(point[0] * logs + point[1:])
        misses = (chances - is_label) * shares[:, None]
        return -shares @ np.log(chances[is_label] + 1e-300), np.r_[(misses * logs).sum(), misses.sum(axis=0)]

    bounds = [(1e-3, None), *[(None, None)] * classes]
    best = minimize(loss_and_slopes, np.r_[1, np.zeros(classes)], jac=True, bounds=bounds).x
    return TemperatureMap(float(best[0]), best[1:])
