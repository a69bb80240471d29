"""The paper's FairSearcher: mitigate when that looks the cheaper way to a better fair loss, and likely to give one."""

from ..budget import Budget
from ..costs import Projection, ecf, eci
from ..history import History, Proposal, Trial
from ..proposer import Proposer
from .base import candidates, mitigation_of


class Adaptive:
    def __init__(self, proposer: Proposer) -> None:
        self._proposer = proposer

    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        """Algorithm 2."""
        seconds_left, projection = budget.seconds_left, Projection.of(history)
        candidate = next((t for t in candidates(history) if projection.cost_of_one_try(t) < seconds_left), None)
        if (
            candidate
            and ecf(history, mitigated=True) < ecf(history, mitigated=False)
            and projection.loss_after(candidate, eci(history), seconds_left) < history.fair_loss
            and not _mostly_mitigating(history)
        ):
            return mitigation_of(candidate)
        # Once the searcher has nothing left to try, waiting gains nothing.
        return self._proposer.suggest(budget) or (mitigation_of(candidate) if candidate else None)

    def update(self, trial: Trial) -> None:
        """Algorithm 3. ECF follows from the history when it is needed; the searcher hears only of plain losses."""
        if not trial.mitigated:
            self._proposer.update(trial, mind_fairness=False)


def _mostly_mitigating(history: History) -> bool:
    """ECF learns of a trial only at its end, so until then mitigations must not take over all the workers."""
    return 2 * sum(proposal.mitigated for proposal in history.running) > len(history.running)
