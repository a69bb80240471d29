"""The paper's FairSearcher: mitigate when that looks the cheaper way to a better fair loss, and likely to give one."""

from ..budget import Budget
from ..costs import Projection, ecf, eci
from ..history import History, Proposal
from .base import Strategy, candidates, mitigation_of


class Adaptive(Strategy):
    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        """Algorithm 2."""
        seconds_left, projection = budget.seconds_left, Projection.of(history)
        candidate = next((t for t in candidates(history) if projection.cost_of_one_try(t) < seconds_left), None)
        if (
            candidate
            and ecf(history, history.of(mitigated=True)) < ecf(history, history.of(mitigated=False))
            and projection.loss_after(candidate, eci(history), seconds_left) < history.fair_loss
            and not _mostly_mitigating(history)
        ):
            return mitigation_of(candidate)
        # Once the searcher has nothing left to try, waiting gains nothing.
        return self.proposer.suggest(budget) or (mitigation_of(candidate) if candidate else None)


def _mostly_mitigating(history: History) -> bool:
    """ECF learns of a trial only at its end, so until then mitigations must not take over all the workers."""
    return 2 * sum(proposal.mitigated for proposal in history.running) > len(history.running)
