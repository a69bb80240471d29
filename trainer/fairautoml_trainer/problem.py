"""All that the search is given. The audit rows are not in it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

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
    cross_validated: bool = False
    """Whether trials are scored on the training rows too, each by a model that was not fitted to it."""
    may_read_groups: bool = False
    """Whether a model may read the attributes when it predicts."""

    @property
    def target(self) -> Target:
        return self.loss.target

    @property
    def fair(self) -> Fair:
        return GroupFairness(self.constraints)

    @property
    def constant_loss(self) -> float:
        """The held-out loss of the best model that gives everyone one answer."""
        y = np.append(self.train.y, self.validation.y) if self.cross_validated else self.validation.y
        return self.loss(y, self.loss.best_constant(y))

    def aimed_at(self, aims: Iterable[Limit]) -> "Problem":
        return replace(self, constraints=[replace(c, aim=aim) for c, aim in zip(self.constraints, aims, strict=True)])
