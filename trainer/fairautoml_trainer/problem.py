"""All that the search is given. The audit rows are not in it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from .fairness.constraint import Constraint, Fair
from .fairness.limits import Limit
from .losses import Loss
from .samples import Sample, Target, joined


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

    def with_target_bounds(self, target_bounds: Iterable[Limit]) -> "Problem":
        pairs = zip(self.constraints, target_bounds, strict=True)
        return replace(self, constraints=[replace(each, target_bound=bound) for each, bound in pairs])
