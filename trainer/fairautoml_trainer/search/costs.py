"""Equations 3 to 5: what it would cost to improve, and what a mitigation would give. docs/search.md has the rules."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from .history import History, Trial


@dataclass(frozen=True)
class Improvement:
    """How one way of spending has fared: R, R 1st and R 2nd of Equation 3, and the losses reached at the last two."""

    spent: float
    spent_at_best: float
    spent_at_second: float
    best: float
    second: float

    @classmethod
    def of(cls, costs_and_losses: Iterable[tuple[float, float]], constant_loss: float) -> "Improvement":
        """Everything starts from the constant model, which costs nothing."""
        spent, records = 0.0, [(0.0, constant_loss)] * 2
        for cost, loss in costs_and_losses:
            spent += cost
            if loss < records[-1][1]:
                records.append((spent, loss))
        (spent_at_second, second), (spent_at_best, best) = records[-2:]
        return cls(spent, spent_at_best, spent_at_second, best, second)

    def cost_to_beat(self, overall_best: float) -> float:
        """Equation 3. Before any success there is no speed, and the cost is what has been spent in vain."""
        cost = max(self.spent - self.spent_at_best, self.spent_at_best - self.spent_at_second)
        if self.best < self.second and overall_best < self.best:
            seconds_per_loss = (self.spent - self.spent_at_second) / (self.second - self.best)
            cost = max(cost, 2 * (self.best - overall_best) * seconds_per_loss)
        return cost


def ecf(history: History, trials: list[Trial]) -> float:
    """The estimated cost of a better fair loss, by going on as in these trials."""
    improvement = Improvement.of(((t.cost, t.fair_loss) for t in trials), history.constant_loss)
    return improvement.cost_to_beat(history.fair_loss)


def eci(history: History) -> float:
    """FLAML's estimated cost of a better loss, fair or not."""
    improvement = Improvement.of(((t.cost, t.loss) for t in history.of(False)), history.constant_loss)
    return improvement.cost_to_beat(improvement.best)


@dataclass(frozen=True)
class Projection:
    """What past mitigations say of the next one. With none, it looks free and harmless, so one is tried."""

    cost_ratio: float = 0.0
    success_rate: float = 1.0
    degradation: float = 0.0
    radius: float = 0.0

    @classmethod
    def of(cls, history: History) -> "Projection":
        pairs = [(trial.proposal.source, trial) for trial in history.of(True) if trial.proposal.source]
        if not pairs:
            return cls()
        changes = [after.loss - before.loss for before, after in pairs if after.evaluation] or [0.0]
        radius = 1.96 * statistics.stdev(changes) / math.sqrt(len(changes)) if len(changes) > 1 else abs(changes[0])
        return cls(
            cost_ratio=statistics.fmean(after.cost / max(before.cost, 1e-6) for before, after in pairs),
            # With no success yet, suppose that the next try is one.
            success_rate=sum(after.fair for _, after in pairs) / len(pairs) or 1 / (len(pairs) + 1),
            degradation=statistics.fmean(changes),
            radius=radius,
        )

    def cost_of_one_try(self, plain: Trial) -> float:
        return plain.cost * self.cost_ratio

    def cost_of_success(self, plain: Trial) -> float:
        """Equation 5: tau."""
        return self.cost_of_one_try(plain) / self.success_rate

    def loss_after(self, plain: Trial, cost_of_improvement: float, seconds_left: float) -> float:
        """The plain loss plus Equation 4's zeta: hopeful, unless a better candidate is cheap and there is time."""
        tau = self.cost_of_success(plain)
        can_wait = cost_of_improvement < tau and cost_of_improvement + tau < seconds_left
        return plain.loss + self.degradation - (0 if can_wait else self.radius)
