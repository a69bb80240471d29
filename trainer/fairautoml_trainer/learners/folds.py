"""Which rows a trial fits, and which it is scored on: the validation rows, or by cross-validation every row."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..problem import Problem
from ..samples import Predictions, Sample
from ..serving.predictors import Average, Predictor, Rows

_FOLDS = 5


@dataclass(frozen=True)
class Fold:
    problem: Problem
    """What a learner or mitigation may read."""
    held_out: Sample
    matrices: dict[str, Any] = field(default_factory=dict)
    """Where boosters keep these rows binned, from trial to trial."""


@dataclass(frozen=True)
class Folds:
    parts: list[Fold]
    held_out: Sample
    """The parts' held-out rows, end to end."""

    @classmethod
    def of(cls, problem: Problem) -> "Folds":
        if not problem.cross_validated:
            return cls([Fold(problem.fitting(problem.train), problem.validation)], problem.validation)
        rows = problem.held_out
        places = fold_of_each(rows, problem.target.classes)
        trained_on = (rows.take(places != place) for place in range(_FOLDS))
        within = (replace(problem.fitting(train), validation=train, cross_validated=False) for train in trained_on)
        parts = [Fold(own, rows.take(places == place)) for place, own in enumerate(within)]
        return cls(parts, rows.take(np.argsort(places, kind="stable")))

    def with_directions(self, directions: dict[int, int]) -> "Folds":
        """They share their binned rows."""
        if directions == self.parts[0].problem.directions:
            return self
        parts = [replace(part, problem=replace(part.problem, directions=directions)) for part in self.parts]
        return replace(self, parts=parts)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(b"next fold".join(part.held_out.x.tobytes() for part in self.parts)).hexdigest()[:16]

    def cross_fit(self, fit: Callable[[Fold], Predictor]) -> tuple[Predictions, Predictor]:
        """Returns predictions on the held-out rows, and the model that they speak for."""
        model = self.averaged([fit(part) for part in self.parts])
        return self.predictions_of(model), model

    def averaged(self, members: list[Predictor]) -> Predictor:
        return Average(members, self.parts[0].problem.target.classes, self.digest) if len(members) > 1 else members[0]

    def speak_for(self, model: Predictor) -> bool:
        """Whether it is known which part of the model never saw which row."""
        return len(self.parts) == 1 or getattr(model, "folds", None) == self.digest

    def predictions_of(self, model: Predictor) -> Predictions:
        problem = self.parts[0].problem
        return problem.predictions(self.held_out, self.ask(model, problem.answers))

    def ask(self, model: Predictor, question: Callable[[Predictor, Rows], np.ndarray]) -> np.ndarray:
        """Answers for each held-out row by the member that was not fitted to it."""
        pairs = zip(self.members_of(model), self.parts, strict=True)
        return np.concatenate([question(member, part.held_out.rows) for member, part in pairs])

    def members_of(self, model: Predictor) -> list[Predictor]:
        return getattr(model, "members", []) if len(self.parts) > 1 else [model]  # a stored model has its own classes


def fold_of_each(rows: Sample, classes: int) -> np.ndarray:
    """Deals people out in turn, by group and label, so that each fold has its share of the small ones."""
    people = np.arange(len(rows)) if rows.people is None else rows.people
    first_rows = np.unique(people, return_index=True)[1]
    keys = [*rows.groups, rows.y] if classes else rows.groups
    keys = keys if rows.has_outcome is None else [*keys, rows.has_outcome]
    turns = np.lexsort([key[first_rows] for key in keys]).argsort()
    return turns[people] % _FOLDS
