"""Rows as the search and the audit hold them: encoded, with their truth and their groups."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .serving.predictors import Rows


@dataclass(frozen=True)
class Target:
    """Classes are coded by their place in `labels`. In a binary task the positive label is 1."""

    labels: list[Any] = field(default_factory=list)
    positive: int | None = None
    favorable: int | None = None

    @property
    def classes(self) -> int:
        """0 for regression."""
        return len(self.labels)


@dataclass
class Sample:
    x: np.ndarray
    y: np.ndarray
    groups: list[np.ndarray]
    """For each constraint, each row's place in its list of groups."""
    people: np.ndarray | None = None
    """A code for each row's person, from 0 up, when `idColumn` is set."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def rows(self) -> Rows:
        return Rows(self.x, self.groups[0])

    def take(self, chosen: np.ndarray) -> "Sample":
        people = None if self.people is None else np.unique(self.people[chosen], return_inverse=True)[1]
        return Sample(self.x[chosen], self.y[chosen], [codes[chosen] for codes in self.groups], people)


def joined(first: Sample, second: Sample) -> Sample:
    """No person may be in both."""
    people = None
    if first.people is not None and second.people is not None:
        people = np.concatenate([first.people, second.people + first.people.max() + 1])
    groups = [np.concatenate(codes) for codes in zip(first.groups, second.groups, strict=True)]
    return Sample(np.concatenate([first.x, second.x]), np.concatenate([first.y, second.y]), groups, people)


def mean_and_error(values: np.ndarray, people: np.ndarray | None) -> tuple[float, float]:
    """The mean of one value per row, and its standard error, for which one person's rows count together."""
    deviations = values - values.mean()
    if people is not None:
        deviations = np.bincount(people, deviations)
    return float(values.mean()), float(np.sqrt((deviations**2).sum()) / len(values))
