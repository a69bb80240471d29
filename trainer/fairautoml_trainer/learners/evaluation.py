"""How a model did on held-out rows, and which of several models to keep."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from ..decision import at_every_cut_off
from ..fairness.constraint import Assessment
from ..problem import Problem
from ..samples import Predictions, Sample


@dataclass(frozen=True)
class Evaluation:
    loss: float
    useful: bool
    fairness: Assessment

    @property
    def fair(self) -> bool:
        """Unlike in the paper, a model that is no better than a constant does not count."""
        return self.useful and self.fairness.violation <= 0


def evaluate(problem: Problem, held_out: Sample, predictions: Predictions) -> Evaluation:
    loss = problem.loss.of(held_out, predictions)
    if not loss < float("inf"):
        raise ValueError("the model's predictions are not finite")
    fairness = problem.fair(held_out, at_every_cut_off(problem.rule, held_out, predictions))
    return Evaluation(loss, is_useful(problem, held_out, predictions), fairness)


def is_useful(problem: Problem, held_out: Sample, predictions: Predictions) -> bool:
    """Good probabilities are not enough: cut where nobody is, they give one answer to all, which has no gap."""
    rule, decisions = problem.rule, predictions.decisions
    if rule and not (rule.is_made_by(held_out, decisions) and 0 < decisions.sum() < len(decisions)):
        return False
    return problem.loss.is_useful(held_out, problem.loss.reads(predictions))


class _Evaluated(Protocol):
    @property
    def evaluation(self) -> Evaluation | None: ...


Evaluated = TypeVar("Evaluated", bound=_Evaluated)


def shortlist(models: Iterable[Evaluated]) -> list[Evaluated]:
    """Useful models within the limits: the most accurate, then each next one that is nearer the target bound."""
    useful = ((model.evaluation, model) for model in models if model.evaluation and model.evaluation.useful)
    within = (pair for pair in useful if pair[0].fairness.over_limit <= 0)
    listed, nearest = [], float("inf")
    for evaluation, model in sorted(within, key=lambda pair: pair[0].loss):
        if (violation := max(evaluation.fairness.violation, 0)) < nearest:
            listed.append(model)
            nearest = violation
    return listed


def pick(models: Iterable[Evaluated]) -> Evaluated | None:
    """The most accurate model within the target bounds, or failing that the nearest within the limits."""
    return next(reversed(shortlist(models)), None)
