"""All that the search is given. The audit rows are not in it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from .fairness.constraint import Constraint, Fair, GroupFairness
from .fairness.limits import Limit
from .losses import Loss
from .samples import Sample, Target


@dataclass(frozen=True)
class Problem:
    train: Sample
    validation: Sample
    categories: list[int]
    """For each feature, how many codes it has; 0 for a number."""
    loss: Loss
    constraints: list[Constraint]

    @property
    def target(self) -> Target:
        return self.loss.target

    @property
    def fair(self) -> Fair:
        return GroupFairness(self.constraints)

    @property
    def constant_loss(self) -> float:
        """The validation loss of the best model that gives everyone one answer."""
        return self.loss(self.validation.y, self.loss.best_constant(self.validation.y))

    def aimed_at(self, aims: Iterable[Limit]) -> "Problem":
        return replace(self, constraints=[replace(c, aim=aim) for c, aim in zip(self.constraints, aims, strict=True)])
