"""On a large table, searches on a sample of the training rows, and now and then refits the best on a larger one."""

from dataclasses import replace

from ..budget import Budget
from ..history import History, Proposal, Trial
from .base import FairSearcher

_FIRST_ROWS, _GROWTH = 25_000, 4.0
# More rows also take more rounds, so a fit's cost grows faster than its sample.
_CAUTION = 2.0


class GrowingSamples:
    def __init__(self, searcher: FairSearcher, all_rows: int) -> None:
        self._searcher, self._all_rows, self._rows = searcher, all_rows, _FIRST_ROWS

    @property
    def _sample(self) -> int | None:
        return self._rows if self._rows < self._all_rows else None

    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        proposal = (
            self._grow(history, budget)
            or self._searcher.suggest(history, budget)
            or self._grow(history, budget, is_exhausted=True)
        )
        return proposal and replace(proposal, rows=self._sample)

    def update(self, trial: Trial) -> None:
        self._rows = max(self._rows, trial.proposal.rows or self._all_rows)  # an earlier attempt's may be larger
        self._searcher.update(trial)

    def _grow(self, history: History, budget: Budget, is_exhausted: bool = False) -> Proposal | None:
        """Each size gets as much time as one fit of the next takes, unless waiting would put all rows out of reach."""
        here = History(
            history.constant_loss, [t for t in history.trials if t.evaluation and t.proposal.rows == self._rows]
        )
        if not here.trials or budget.trials_started < 2:  # the opening's plain trial is cheapest now
            return None
        best = here.pick() or min(here.trials, key=lambda trial: (not trial.useful, trial.violation, trial.loss))
        growth_to_all, growth_in_time = self._all_rows / self._rows, budget.seconds_left / (_CAUTION * best.cost)
        growth = min(growth_to_all, _GROWTH, growth_in_time)
        has_had_its_time = sum(trial.cost for trial in here.trials) >= growth * best.cost
        is_urgent = (
            growth_in_time < _CAUTION * growth_to_all or budget.max_trials - budget.trials_started <= growth_to_all**0.5
        )
        if (
            not self._sample
            or growth < min(_CAUTION, growth_to_all)
            or not (is_exhausted or has_had_its_time or is_urgent)
        ):
            return None
        self._rows = round(self._rows * growth)
        return Proposal(best.proposal.learner, best.proposal.config, best.mitigated)
