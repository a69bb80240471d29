"""Lines 5 and 6 of Algorithm 1: build a model and validate it, wherever an executor runs that."""

import time
from dataclasses import dataclass
from typing import Protocol

from ..learners import LEARNERS
from ..learners.base import Recipe
from ..mitigation import MITIGATIONS
from ..problem import Problem
from ..serving.predictors import Predictor
from .history import Proposal, Score


@dataclass(frozen=True)
class Result:
    score: Score | None = None
    predictor: Predictor | None = None
    failure: str | None = None
    fit_seconds: float = 0.0


class Executor(Protocol):
    def has_room(self) -> bool: ...

    def submit(self, proposal: Proposal) -> None: ...

    def wait(self, seconds: float) -> list[tuple[Proposal, Result]]:
        """Returns as soon as some trials have ended, or after `seconds` with none."""


@dataclass(frozen=True)
class Evaluator:
    problem: Problem
    learners: list[str]
    mitigation: str | None
    seed: int

    def load_parts(self) -> None:
        """Imports the libraries that trials need, so that no trial pays for that."""
        for name in self.learners:
            LEARNERS[name]
        if self.mitigation:
            MITIGATIONS[self.mitigation]

    def __call__(self, proposal: Proposal) -> Result:
        problem = self.problem.aimed_at(proposal.training_aims) if proposal.training_aims else self.problem
        recipe = Recipe(LEARNERS[proposal.learner](), proposal.config, problem, self.seed)
        start = time.perf_counter()
        predictor = (
            MITIGATIONS[self.mitigation](recipe) if proposal.mitigated and self.mitigation else recipe.fit_plain()
        )
        fit_seconds = time.perf_counter() - start
        return Result(validate(self.problem, predictor), predictor, fit_seconds=fit_seconds)


def validate(problem: Problem, predictor: Predictor) -> Score:
    sample = problem.validation
    decisions = predictor.predict(sample.rows)
    loss = problem.loss(sample.y, decisions)
    if not loss < float("inf"):
        raise ValueError("the model's predictions are not finite")
    return Score(loss, problem.loss.is_useful(sample, decisions), problem.fair(sample, decisions))
