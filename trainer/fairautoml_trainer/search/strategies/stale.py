"""Ends the search when the model that it would return has stood still for long."""

from ..budget import Budget
from ..history import History, Proposal, Trial
from .base import FairSearcher

_TRIALS_IN_VAIN = 40
_LEAST_SHARE_OF_LOSS = 0.001
_LEAST_FALL_IN_VIOLATION = 0.1


class StopWhenStale:
    def __init__(self, searcher: FairSearcher) -> None:
        self._searcher = searcher
        self._mark: Trial | None = None

    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        history.went_stale = self._is_stale(history, budget)
        return None if history.went_stale else self._searcher.suggest(history, budget)

    def update(self, trial: Trial) -> None:
        self._searcher.update(trial)

    def _is_stale(self, history: History, budget: Budget) -> bool:
        """For many trials, and for as long as it took to get there. With no model yet, there is all to gain."""
        if (pick := history.pick()) is None:
            return False
        if self._mark is None or _is_a_gain(pick, self._mark):
            self._mark = pick
        trials_since = len(history.trials) - 1 - history.trials.index(self._mark)
        return trials_since >= _TRIALS_IN_VAIN and budget.elapsed >= 2 * self._mark.ended_at


def _is_a_gain(new: Trial, old: Trial) -> bool:
    is_nearer = max(new.violation, 0) < old.violation - _LEAST_FALL_IN_VIOLATION
    return is_nearer or new.loss < old.loss * (1 - _LEAST_SHARE_OF_LOSS)
