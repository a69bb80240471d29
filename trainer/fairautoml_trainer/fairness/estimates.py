"""Each group's mean, and how well these rows pin it down."""

from dataclasses import dataclass

import numpy as np
from scipy import special


@dataclass(frozen=True)
class Estimates:
    means: np.ndarray
    sizes: np.ndarray
    """Independent rows' worth of evidence: under the row count where one person has several rows."""
    spreads: np.ndarray | None = None
    """The standard deviation of one row's value; None for rates, where the mean gives it."""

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


def cell_means(values: np.ndarray, cells: np.ndarray, count: int) -> np.ndarray:
    """The mean of each of the first `count` cells. Rows in later cells are ignored, and an empty cell gives NaN."""
    with np.errstate(invalid="ignore"):
        return np.bincount(cells, values, count)[:count] / np.bincount(cells, minlength=count)[:count]


def estimate(values: np.ndarray, cells: np.ndarray, count: int, people: np.ndarray | None, is_rate: bool) -> Estimates:
    counted = cells < count
    values, cells = values[counted], cells[counted]
    rows = np.bincount(cells, minlength=count).astype(np.float64)
    means = cell_means(values, cells, count)
    deviations = values - means[cells]
    squares = np.bincount(cells, deviations**2, count)
    sizes = rows if people is None else rows / _design_effects(deviations, cells, people[counted], rows, squares)
    return Estimates(means, sizes, None if is_rate else np.sqrt(squares / np.maximum(rows - 1, 1)))


def _design_effects(
    deviations: np.ndarray, cells: np.ndarray, people: np.ndarray, rows: np.ndarray, squares: np.ndarray
) -> np.ndarray:
    """How many times noisier each cell's mean is for one person's rows being alike."""
    count = len(rows)
    pairs, pair_of_row = np.unique(people * count + cells, return_inverse=True)
    cell, own_rows = pairs % count, np.bincount(pair_of_row).astype(np.float64)
    if_identical = np.bincount(cell, own_rows**2, count) / rows
    # Each person is held against the mean of the others (the jackknife), as one with many rows drags the mean along.
    with np.errstate(divide="ignore", invalid="ignore"):
        left_out = np.bincount(pair_of_row, deviations) / (1 - own_rows / rows[cell])
        measured = np.bincount(cell, left_out**2, count) / squares
    # With one person, or all values equal, nothing shows how alike the rows are, so they are taken to be identical.
    return np.where(np.isfinite(measured), np.clip(measured, 1, if_identical), if_identical)
