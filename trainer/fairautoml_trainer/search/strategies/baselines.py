"""The paper's baselines. In all but the last, the searcher alone chooses, with the limits as its constraints."""

from dataclasses import replace

from ..budget import Budget
from ..history import History, Proposal
from .base import Strategy, candidates, mitigation_of


class Never(Strategy):
    minds_fairness = True


class AsHyperparameter(Never):
    """The paper's MasHP. Its searcher's space has one more choice: whether to mitigate."""


class Always(Never):
    """The paper's MAlways."""

    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        proposal = super().suggest(history, budget)
        return proposal and replace(proposal, mitigated=True)


class PostHoc(Strategy):
    """The paper's MPost: search for half the budget, then mitigate what was found, most accurate first."""

    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        waiting = next(map(mitigation_of, candidates(history)), None)
        if budget.share_used < 0.5:
            return self.proposer.suggest(budget) or (None if history.running else waiting)
        return waiting or self.proposer.suggest(budget)
