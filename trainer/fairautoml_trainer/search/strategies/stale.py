"""Ends the search when the fair loss has stood still for long."""

from ..budget import Budget
from ..history import History, Proposal, Trial, record_setters
from .base import FairSearcher

TRIALS_IN_VAIN = 40
_LEAST_GAIN = 0.001


class StopWhenStale:
    def __init__(self, searcher: FairSearcher) -> None:
        self._searcher = searcher

    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        history.went_stale = _is_stale(history, budget)
        return None if history.went_stale else self._searcher.suggest(history, budget)

    def update(self, trial: Trial) -> None:
        self._searcher.update(trial)


def _is_stale(history: History, budget: Budget) -> bool:
    """For many trials, and for as long as it took to get there. With no fair model yet, there is all to gain."""
    near_best = history.fair_loss * (1 + _LEAST_GAIN)
    arrival = next((trial for trial in record_setters(history.trials) if trial.loss <= near_best), None)
    if arrival is None:
        return False
    trials_since = len(history.trials) - 1 - history.trials.index(arrival)
    return trials_since >= TRIALS_IN_VAIN and budget.elapsed >= 2 * arrival.ended_at
