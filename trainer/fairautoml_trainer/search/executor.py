"""Lines 5 and 6 of Algorithm 1: build a model and validate it, wherever an executor runs that."""

import time
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Protocol

import numpy as np

from ..learners import LEARNERS
from ..learners.base import Recipe, as_booster
from ..learners.directions import turned
from ..learners.evaluation import Evaluation, evaluate
from ..learners.folds import Fold, Folds
from ..mitigation import MITIGATIONS, abilities_of
from ..mitigation.lagrangian.boosting import boost
from ..mitigation.lagrangian.dual_ascent import Multipliers
from ..problem import Problem
from ..serving.predictors import Predictor
from .history import Proposal


@dataclass(frozen=True)
class Measurement:
    evaluation: Evaluation | None = None
    predictor: Predictor | None = None
    failure: str | None = None
    fit_seconds: float = 0.0
    rounds: int | None = None
    multipliers: Multipliers | None = None
    kept: tuple[int, ...] = ()


def failure_of(error: Exception) -> Measurement:
    if isinstance(error, MemoryError):
        return Measurement(failure="the trial ran out of memory; give the trainer more, or lower search.parallelism")
    first_line = str(error).strip().partition("\n")[0][:200]
    return Measurement(failure=f"{type(error).__name__}: {first_line}")


class Executor(Protocol):
    def wait_until_ready(self) -> None: ...

    def has_room(self) -> bool: ...

    def submit(self, proposal: Proposal) -> None: ...

    def wait(self, seconds: float) -> list[tuple[Proposal, Measurement]]:
        """Returns as soon as some trials have ended, or after `seconds` with none."""


@dataclass
class Evaluator:
    problem: Problem
    learners: list[str]
    mitigation: str | None
    """The one that the search starts with."""
    seed: int
    _folds: dict[int | None, Folds] = field(default_factory=dict)

    def load_parts(self) -> None:
        """Imports the libraries that trials need, so that no trial pays for that."""
        for name in self.learners:
            LEARNERS[name]
        if self.mitigation:
            for module in abilities_of(self.mitigation).imports:
                import_module(module)

    def __call__(self, proposal: Proposal) -> Measurement:
        """A mitigation that turns a feature round is run again, with that one held to its direction."""
        start, problem, kept = time.perf_counter(), self.problem, proposal.kept
        while True:
            directions = problem.directions | {place: problem.plain_effects[place].sign for place in kept}
            result = self._measure(proposal, replace(problem, directions=directions))
            assert result.predictor
            watched = problem.plain_effects.keys() - kept if proposal.mitigated and problem.keeps_directions else ()
            if not (more := turned(problem, result.predictor, watched)):
                return replace(result, kept=kept, fit_seconds=time.perf_counter() - start)
            kept = *kept, *more

    def _measure(self, proposal: Proposal, problem: Problem) -> Measurement:
        folds = self._folds_for(proposal.rows).with_directions(problem.directions)
        recipe = Recipe(LEARNERS[proposal.learner](), proposal.config, problem, self.seed)
        booster = as_booster(recipe.learner)
        if solve := proposal.mitigation and abilities_of(proposal.mitigation).solve:
            step = solve(recipe, folds, proposal.multipliers)
        elif booster and not proposal.mitigated and "n_estimators" not in proposal.config:
            step = boost(booster, replace(recipe, problem=replace(problem, constraints=[])), folds)
        else:
            predictions, predictor = folds.cross_fit(lambda fold: _fit(recipe, proposal, fold))
            return Measurement(evaluate(problem, folds.held_out, predictions), predictor)
        evaluation, rounds = evaluate(problem, folds.held_out, step.predictions), step.number if booster else None
        return Measurement(evaluation, step.build(), rounds=rounds, multipliers=step.multipliers)

    def result_or_failure(self, proposal: Proposal) -> Measurement:
        try:
            return self(proposal)
        except Exception as error:
            return failure_of(error)

    def _folds_for(self, rows: int | None) -> Folds:
        """Samples only grow, so the last one's binned rows can go."""
        if rows not in self._folds:
            train = self.problem.train
            sampled = replace(self.problem, train=train.take(np.arange(rows))) if rows else self.problem
            self._folds = {rows: Folds.of(sampled)}
        return self._folds[rows]


def _fit(recipe: Recipe, proposal: Proposal, fold: Fold) -> Predictor:
    problem = fold.problem.with_target_bounds(proposal.training_bounds) if proposal.training_bounds else fold.problem
    recipe = replace(recipe, problem=problem)
    return MITIGATIONS[proposal.mitigation](recipe) if proposal.mitigation else recipe.fit_plain()
