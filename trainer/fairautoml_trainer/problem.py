"""All that the search is given. The audit rows are not in it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from .decision import DecisionRule
from .fairness.constraint import Constraint, Fair
from .fairness.limits import Limit
from .losses import Loss
from .samples import Predictions, Sample, Target, joined
from .serving.predictors import Predictor, Rows


@dataclass(frozen=True)
class Effect:
    """When rows are given another row's value of a feature: the shares whose decision moves with it, and against it."""

    rising: float
    falling: float

    @property
    def sign(self) -> int:
        return 1 if self.rising > self.falling else -1

    def along(self, sign: int) -> float:
        return self.rising if sign > 0 else self.falling


@dataclass(frozen=True)
class Problem:
    train: Sample
    validation: Sample
    categories: list[int]
    """For each feature, how many codes it has; 0 for a number."""
    loss: Loss
    constraints: list[Constraint]
    mitigations: list[str]
    """The built-in ones that the spec permits."""
    cross_validated: bool = False
    """Whether trials are scored on the training rows too, each by a model that was not fitted to it."""
    rule: DecisionRule | None = None
    """Without one, a model decides as it was trained to."""
    directions: dict[int, int] = field(default_factory=dict)
    """By feature: 1 if a learner's score must never fall with it, and -1 if it must never rise."""
    plain_effects: dict[int, Effect] = field(default_factory=dict)
    """Of the other features whose direction a plain model clearly shows."""
    keeps_directions: bool = False
    """Whether mitigations must keep those too."""
    earlier: Sample | None = None
    """Rows from before a shift of the population. They are in no group, and are only fitted to."""

    @property
    def target(self) -> Target:
        return self.loss.target

    @property
    def fair(self) -> Fair:
        return Fair(self.constraints)

    @property
    def held_out(self) -> Sample:
        """The rows that trials are scored on."""
        return joined(self.train, self.validation) if self.cross_validated else self.validation

    @property
    def constant_loss(self) -> float:
        """The held-out loss of the best model that gives everyone one answer."""
        return self.loss.of_the_best_constant(self.held_out)

    def fitting(self, train: Sample) -> "Problem":
        """With the earlier rows among these. Together they never outweigh the present ones."""
        if (earlier := self.earlier) is None:
            return replace(self, train=train)
        present, past = (each.weighted(np.ones(len(each))) for each in (train, earlier))
        weights = np.append(present, past * min(present.sum() / past.sum(), 1))
        return replace(self, train=replace(joined(train, earlier), weights=weights / weights.mean()), earlier=None)

    def answers(self, predictor: Predictor, rows: Rows) -> np.ndarray:
        """Decisions, or under a rule the log-odds that it will cut."""
        return predictor.log_odds(rows) if self.rule else predictor.predict(rows)

    def predictions(self, held_out: Sample, answers: np.ndarray) -> Predictions:
        return self.rule.apply(held_out, answers) if self.rule else Predictions(answers)

    def with_target_bounds(self, target_bounds: Iterable[Limit]) -> "Problem":
        pairs = zip(self.constraints, target_bounds, strict=True)
        return replace(self, constraints=[replace(each, target_bound=bound) for each, bound in pairs])
