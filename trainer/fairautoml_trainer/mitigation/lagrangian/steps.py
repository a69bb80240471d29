"""Scores each step of a fit on the held-out rows, and keeps the best."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...fairness.constraint import Fair, Means
from ...learners.evaluation import Evaluation, pick, shortlist
from ...problem import Problem
from ...samples import Sample
from ...serving.predictors import Predictor
from .dual_ascent import Multipliers


@dataclass(frozen=True)
class Step:
    number: int
    evaluation: Evaluation
    decisions: np.ndarray
    multipliers: Multipliers
    build: Callable[[], Predictor]


class Steps:
    def __init__(self, problem: Problem, held_out: Sample) -> None:
        self._loss, self._fair, self._held_out = problem.loss, Fair(problem.constraints), held_out
        self._kept: list[Step] = []
        self._nearest: Step | None = None
        self.count = 0

    def add(
        self, decisions: np.ndarray, multipliers: Multipliers, build: Callable[[], Predictor]
    ) -> tuple[float, Means]:
        self.count += 1
        loss, means = self._loss(self._held_out, decisions), self._fair.means(self._held_out, decisions)
        fairness = self._fair.assess(means)
        violation = max(fairness.violation, 0)
        if not any(k.evaluation.loss <= loss and k.evaluation.fairness.violation <= violation for k in self._kept):
            useful = self._loss.is_useful(self._held_out, decisions)
            step = Step(self.count, Evaluation(loss, useful, fairness), decisions, multipliers, build)
            self._kept = shortlist([*self._kept, step])
            self._nearest = min(self._nearest or step, step, key=_distance)
        return loss, means

    @property
    def best(self) -> Step:
        assert self._nearest
        return pick(self._kept) or self._nearest


def _distance(step: Step) -> tuple[bool, float, float]:
    evaluation = step.evaluation
    return not evaluation.useful, evaluation.fairness.over_limit if evaluation.useful else math.inf, evaluation.loss
