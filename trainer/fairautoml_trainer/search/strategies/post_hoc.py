"""The paper's MPost: search for half the budget, then mitigate what was found, most accurate first."""

from ..budget import Budget
from ..history import History, Proposal, Trial
from ..proposer import Proposer
from .base import candidates, mitigation_of


class PostHoc:
    def __init__(self, proposer: Proposer) -> None:
        self._proposer = proposer

    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        waiting = next(map(mitigation_of, candidates(history)), None)
        if budget.share_used < 0.5:
            return self._proposer.suggest(budget) or (None if history.running else waiting)
        return waiting or self._proposer.suggest(budget)

    def update(self, trial: Trial) -> None:
        if not trial.mitigated:
            self._proposer.update(trial, mind_fairness=False)
