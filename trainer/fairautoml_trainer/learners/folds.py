"""Which rows a trial fits, and which it is scored on: the validation rows, or by cross-validation every row."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..problem import Problem
from ..samples import Sample, joined
from ..serving.predictors import Predictor

_FOLDS = 4


@dataclass(frozen=True)
class Fold:
    problem: Problem
    """What a learner or mitigation may read."""
    held_out: Sample | None
    matrices: dict[str, Any] = field(default_factory=dict)
    """Where boosters keep these rows binned, from trial to trial."""


@dataclass(frozen=True)
class Folds:
    parts: list[Fold]
    final: Fold
    """The rows of the model that is kept. Without cross-validation, that is the only part."""
    held_out: Sample
    """The parts' held-out rows, end to end."""

    @classmethod
    def of(cls, problem: Problem) -> "Folds":
        if not problem.cross_validated:
            only = Fold(problem, problem.validation)
            return cls([only], only, problem.validation)
        rows = joined(problem.train, problem.validation)
        places = _places(problem, rows)
        held_out = [np.flatnonzero(places == place) for place in range(_FOLDS)]

        def within(train: Sample) -> Problem:
            return replace(problem, train=train, validation=train, cross_validated=False)

        parts = [Fold(within(rows.take(places != place)), rows.take(own)) for place, own in enumerate(held_out)]
        return cls(parts, Fold(within(rows), None), rows.take(np.concatenate(held_out)))

    def cross_fit(self, fit: Callable[[Fold], Predictor]) -> tuple[np.ndarray, Callable[[], Predictor]]:
        """Decisions on the held-out rows, and a way to get the model that they speak for."""
        fitted = [(fit(part), part.held_out) for part in self.parts]
        decisions = np.concatenate([predictor.predict(sample.rows) for predictor, sample in fitted if sample])
        only = fitted[0][0] if self.final is self.parts[0] else None
        return decisions, lambda: only or fit(self.final)


def _places(problem: Problem, rows: Sample) -> np.ndarray:
    """Deals people out in turn, by group and label, so that each fold has its share of the small ones."""
    people = np.arange(len(rows)) if rows.people is None else rows.people
    first_rows = np.unique(people, return_index=True)[1]
    keys = [*rows.groups, rows.y] if problem.target.classes else rows.groups
    keys = keys if rows.has_outcome is None else [*keys, rows.has_outcome]
    turns = np.lexsort([key[first_rows] for key in keys]).argsort()
    return turns[people] % _FOLDS
