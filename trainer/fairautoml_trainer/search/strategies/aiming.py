"""Corrects what mitigations aim at by how the last one missed.

A mitigation meets its aim on the training rows. The validation rows differ from those in much the same way for every
configuration, so without this one mitigation after another can miss by the same amount.
"""

from dataclasses import replace

from ...fairness.limits import Limit
from ..budget import Budget
from ..history import History, Proposal, Trial
from .base import FairSearcher

# A miss is over-corrected and spare room under-corrected, so that the corrections settle on the fair side.
_AFTER_A_MISS, _AFTER_A_HIT = 2.0, 0.5
_LEAST_SHARE_OF_AIM = 0.05


class CorrectedAim:
    def __init__(self, searcher: FairSearcher, aims: list[Limit]) -> None:
        self._searcher = searcher
        self._aims = self._training_aims = tuple(aims)

    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        proposal = self._searcher.suggest(history, budget)
        return replace(proposal, training_aims=self._training_aims) if proposal and proposal.mitigated else proposal

    def update(self, trial: Trial) -> None:
        if trial.proposal.training_aims and trial.score and trial.useful:
            values = trial.score.fairness.values
            self._training_aims = tuple(map(_corrected, self._aims, trial.proposal.training_aims, values))
        self._searcher.update(trial)


def _corrected(aim: Limit, used: Limit, value: float) -> Limit:
    miss = aim.unfairness(value) - aim.room
    room = used.room - miss * (_AFTER_A_MISS if miss > 0 else _AFTER_A_HIT)
    return aim.with_room(min(max(room, _LEAST_SHARE_OF_AIM * aim.room), aim.room))
