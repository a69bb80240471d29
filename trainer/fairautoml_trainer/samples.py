"""Rows as the search and the audit hold them: encoded, with their truth and their groups."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from .serving.predictors import Rows


@dataclass(frozen=True)
class Target:
    """Classes are coded by their place in `labels`. In a binary task the positive label is 1."""

    labels: list[Any] = field(default_factory=list)
    positive: int | None = None
    favorable: int | None = None
    """Only if the spec says."""

    @property
    def classes(self) -> int:
        """0 for regression."""
        return len(self.labels)

    def changes(self, new: np.ndarray, old: np.ndarray) -> np.ndarray:
        """For each row, whether its decision changes; in regression, by how much."""
        return (new != old) * 1.0 if self.classes else np.abs(new - old)


@dataclass
class Sample:
    x: np.ndarray
    y: np.ndarray
    groups: list[np.ndarray]
    """For each constraint, each row's place in its list of groups."""
    people: np.ndarray | None = None
    """A code for each row's person, from 0 up, when `idColumn` is set."""
    weights: np.ndarray | None = None
    """What each row stands for, when `weightColumn` is set."""
    has_outcome: np.ndarray | None = None
    """Absent if all rows have one. For the others, `y` is imputed, and nothing may be measured on it."""
    places: np.ndarray | None = None
    """In the table."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def rows(self) -> Rows:
        return Rows(self.x, self.groups[0])

    def take(self, chosen: np.ndarray) -> "Sample":
        people = None if self.people is None else np.unique(self.people[chosen], return_inverse=True)[1]
        optional = (_taken(each, chosen) for each in (self.weights, self.has_outcome, self.places))
        return Sample(self.x[chosen], self.y[chosen], [codes[chosen] for codes in self.groups], people, *optional)

    def without_features(self) -> "Sample":
        return replace(self, x=self.x[:, :0])

    @property
    def known(self) -> np.ndarray | slice:
        """Selects the rows that have an outcome."""
        return slice(None) if self.has_outcome is None else self.has_outcome

    @cached_property
    def _outcomes(self) -> "Sample":
        return replace(self.without_features().take(np.asarray(self.known)), has_outcome=None)

    @property
    def outcomes(self) -> "Sample":
        """Those rows, to measure on: their features may be left off."""
        return self if self.has_outcome is None else self._outcomes

    def weighted(self, by_row: np.ndarray) -> np.ndarray:
        return by_row if self.weights is None else by_row * self.weights

    def mean(self, by_row: np.ndarray) -> float:
        return float(np.average(by_row, weights=self.weights))

    def evenly_weighted(self) -> "Sample":
        """For a method that takes no weights: each row as often as its weight says, and each group and label once."""
        if self.weights is None:
            return self
        ends, count = self.weights.cumsum(), 4 * len(self)
        drawn = np.searchsorted(ends, (np.arange(count) + 0.5) * ends[-1] / count)
        kinds = np.unique(
            np.column_stack([self.groups[0], self.y * (self.y.dtype.kind != "f")]), axis=0, return_index=True
        )
        return replace(self.take(np.append(drawn, kinds[1])), weights=None)


@dataclass(frozen=True)
class Predictions:
    """What a model says of some rows. The last two are for two classes, and only where they are needed."""

    decisions: np.ndarray
    log_odds: np.ndarray | None = None
    """Of the score, less those at the cut-off."""
    probabilities: np.ndarray | None = None

    def take(self, chosen: np.ndarray) -> "Predictions":
        return Predictions(self.decisions[chosen], _taken(self.log_odds, chosen), _taken(self.probabilities, chosen))

    def followed_by(self, other: "Predictions") -> "Predictions":
        pairs = (self.log_odds, other.log_odds), (self.probabilities, other.probabilities)
        return Predictions(np.append(self.decisions, other.decisions), *(_both(*pair) for pair in pairs))


def _taken(values: np.ndarray | None, chosen: np.ndarray) -> np.ndarray | None:
    return None if values is None else values[chosen]


def _both(first: np.ndarray | None, second: np.ndarray | None) -> np.ndarray | None:
    return None if first is None or second is None else np.append(first, second)


def joined(first: Sample, second: Sample) -> Sample:
    """No person may be in both."""
    people = None
    if first.people is not None and second.people is not None:
        people = np.concatenate([first.people, second.people + first.people.max() + 1])
    groups = [np.concatenate(codes) for codes in zip(first.groups, second.groups, strict=True)]
    optional = (_both(getattr(first, name), getattr(second, name)) for name in ("weights", "has_outcome", "places"))
    return Sample(np.concatenate([first.x, second.x]), np.append(first.y, second.y), groups, people, *optional)


def mean_and_error(values: np.ndarray, sample: Sample) -> tuple[float, float]:
    """The mean of one value per row, and its standard error, for which one person's rows count together."""
    deviations = sample.weighted(values - (mean := sample.mean(values)))
    if sample.people is not None:
        deviations = np.bincount(sample.people, deviations)
    total_weight = len(values) if sample.weights is None else sample.weights.sum()
    return mean, float(np.sqrt((deviations**2).sum()) / total_weight)
