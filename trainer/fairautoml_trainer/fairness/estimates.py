"""Each group's mean, and how well these rows pin it down."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..samples import Sample

MIN_REPORTED_PEOPLE = 10
SELECTION_EFFECT = 1.4
"""Rows that a search chose on count as this many times fewer, as its model's gap is a little too kind on them."""


@dataclass(frozen=True)
class Estimates:
    means: np.ndarray
    sizes: np.ndarray
    """Independent rows' worth of evidence: under the row count where one person has several, or weights differ."""
    spreads: np.ndarray | None = None
    """The standard deviation of one row's value; None for rates, where the mean gives it."""

    def of(self, group: int) -> "Estimates":
        return Estimates(
            self.means[[group]], self.sizes[[group]], None if self.spreads is None else self.spreads[[group]]
        )

    def on_more_rows(self, times: float) -> "Estimates":
        return Estimates(self.means, self.sizes * times, self.spreads)

    @property
    def standard_errors(self) -> np.ndarray:
        spreads = np.sqrt(self.means * (1 - self.means)) if self.spreads is None else self.spreads
        return spreads / np.sqrt(self.sizes)

    def bounds(self, tail: float) -> tuple[np.ndarray, np.ndarray]:
        """Bounds that each miss the true mean with about the chance `tail`."""
        if self.spreads is None:  # Wilson's, which hold at rates of 0 and 1 too
            weight = special.ndtri(1 - tail) ** 2 / self.sizes
            center = (self.means + weight / 2) / (1 + weight)
            radius = np.sqrt(weight * self.means * (1 - self.means) + weight**2 / 4) / (1 + weight)
            return np.clip(center - radius, 0, self.means), np.clip(center + radius, self.means, 1)
        # Losses are skewed to the right, so the interval is symmetric in their logarithm.
        radius = special.stdtrit(np.maximum(self.sizes - 1, 1), 1 - tail) * self.standard_errors
        factor = np.exp(np.divide(radius, self.means, out=np.zeros_like(radius), where=self.means > 0))
        return self.means / factor, self.means * factor


def cell_means(values: np.ndarray, cells: np.ndarray, count: int, weights: np.ndarray | None = None) -> np.ndarray:
    """The mean of each of the first `count` cells. Rows in later cells are ignored, and an empty cell gives NaN."""
    weighted = values if weights is None else values * weights
    with np.errstate(invalid="ignore"):
        return np.bincount(cells, weighted, count)[:count] / np.bincount(cells, weights, count)[:count]


def estimate(values: np.ndarray, cells: np.ndarray, count: int, sample: Sample, is_rate: bool) -> Estimates:
    counted = cells < count
    values, cells = values[counted], cells[counted]
    weights = np.ones(len(cells)) if sample.weights is None else sample.weights[counted]
    totals, means = np.bincount(cells, weights, count), cell_means(values, cells, count, weights)
    deviations = values - means[cells]
    with np.errstate(invalid="ignore"):
        sizes = rows = totals**2 / np.bincount(cells, weights**2, count)  # Kish's; without weights, the count
        variances = np.bincount(cells, weights * deviations**2, count) / totals
    if sample.people is not None or sample.weights is not None:
        people = np.arange(len(cells)) if sample.people is None else sample.people[counted]
        measured, if_identical = _sizes_by_person(weights * deviations, weights, cells, people, totals, variances)
        # Weights can make it worse than identical rows would, where the heavy ones are the rare outcome.
        least = if_identical if sample.weights is None else 1
        # With one person, or all values equal, nothing shows how alike the rows are, so they are taken to be identical.
        sizes = np.where(np.isfinite(measured) & (measured > 0), np.clip(measured, least, rows), if_identical)
    return Estimates(means, sizes, None if is_rate else np.sqrt(variances * rows / np.maximum(rows - 1, 1)))


def _sizes_by_person(
    pulls: np.ndarray,
    weights: np.ndarray,
    cells: np.ndarray,
    people: np.ndarray,
    totals: np.ndarray,
    variances: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """How many independent rows each cell's mean is worth: as measured, and if one person's rows were identical."""
    count = len(totals)
    pairs, pair_of_row = np.unique(people * count + cells, return_inverse=True)
    cell, own = pairs % count, np.bincount(pair_of_row, weights)
    # Each person is held against the mean of the others (the jackknife), as a heavy one drags the mean along.
    with np.errstate(divide="ignore", invalid="ignore"):
        left_out = np.bincount(pair_of_row, pulls) / (totals[cell] - own)
        return variances / np.bincount(cell, left_out**2, count), totals**2 / np.bincount(cell, own**2, count)
