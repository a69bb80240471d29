"""Scores each step of a fit on the held-out rows, and keeps the best."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ...decision import at_every_cut_off
from ...fairness.constraint import Means
from ...learners.evaluation import Evaluation, is_useful, pick, shortlist
from ...problem import Problem
from ...samples import Predictions, Sample
from ...serving.predictors import Predictor
from .dual_ascent import Multipliers


@dataclass(frozen=True)
class Step:
    number: int
    evaluation: Evaluation
    predictions: Predictions
    multipliers: Multipliers
    build: Callable[[], Predictor]


class Steps:
    def __init__(self, problem: Problem, held_out: Sample) -> None:
        self._problem, self._held_out = problem, held_out
        self._kept: list[Step] = []
        self._nearest: Step | None = None
        self.count = 0

    def add(
        self, predictions: Predictions, multipliers: Multipliers, build: Callable[[], Predictor]
    ) -> tuple[float, Means]:
        self.count += 1
        problem, rows = self._problem, self._held_out
        means = problem.fair.means(rows, at_every_cut_off(problem.rule, rows, predictions))
        loss, fairness = problem.loss.of(rows, predictions), problem.fair.assess(means)
        violation = max(fairness.violation, 0)
        if not any(k.evaluation.loss <= loss and k.evaluation.fairness.violation <= violation for k in self._kept):
            useful = is_useful(problem, rows, predictions)
            step = Step(self.count, Evaluation(loss, useful, fairness), predictions, multipliers, build)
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
