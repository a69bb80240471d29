"""Corrects the bounds that mitigations train towards by how the last one missed.

A mitigation meets its bound on the training rows. The validation rows differ from those in much the same way for every
configuration, so without this one mitigation after another can miss by the same amount.
"""

from dataclasses import replace

from ...fairness.limits import Limit
from ..budget import Budget
from ..history import History, Proposal, Trial
from .base import FairSearcher

# A miss is over-corrected by this factor and spare slack under-corrected, to settle on the fair side.
_BIAS = 2.0
_LEAST_SHARE_OF_SLACK = 0.05


class CorrectedBounds:
    def __init__(self, searcher: FairSearcher, target_bounds: list[Limit]) -> None:
        self._searcher = searcher
        self._target_bounds = self._training_bounds = tuple(target_bounds)

    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        proposal = self._searcher.suggest(history, budget)
        return replace(proposal, training_bounds=self._training_bounds) if proposal and proposal.mitigated else proposal

    def update(self, trial: Trial) -> None:
        if trial.proposal.training_bounds and trial.evaluation and trial.useful:
            values = trial.evaluation.fairness.values
            self._training_bounds = tuple(map(_corrected, self._target_bounds, trial.proposal.training_bounds, values))
        self._searcher.update(trial)


def _corrected(target_bound: Limit, used: Limit, value: float) -> Limit:
    miss = target_bound.unfairness(value) - target_bound.slack
    slack = used.slack - miss * (_BIAS if miss > 0 else 1 / _BIAS)
    return target_bound.with_slack(min(max(slack, _LEAST_SHARE_OF_SLACK * target_bound.slack), target_bound.slack))
