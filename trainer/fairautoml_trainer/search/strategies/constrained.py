"""Baselines in which the searcher alone steers, with the limits as constraints on its search."""

from dataclasses import replace

from ..budget import Budget
from ..history import History, Proposal, Trial
from ..proposer import Proposer


class Never:
    def __init__(self, proposer: Proposer) -> None:
        self._proposer = proposer

    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        return self._proposer.suggest(budget)

    def update(self, trial: Trial) -> None:
        self._proposer.update(trial, mind_fairness=True)


class AsHyperparameter(Never):
    """The paper's MasHP. Its searcher's space has one more choice: whether to mitigate."""


class Always(Never):
    """The paper's MAlways."""

    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        proposal = super().suggest(history, budget)
        return proposal and replace(proposal, mitigated=True)
