"""Says which method each mitigation uses: the one with the least estimated cost of a better fair loss."""

import statistics
from dataclasses import replace

from ...mitigation import abilities_of
from ..budget import Budget
from ..costs import ecf
from ..history import History, Proposal, Trial
from .base import FairSearcher


class MethodChoice:
    def __init__(self, searcher: FairSearcher, first: str, others: dict[str, float]) -> None:
        """`others` gives what one try of each is expected to cost, in tries of the first."""
        self._searcher, self._first, self._others = searcher, first, others

    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        proposal = self._searcher.suggest(history, budget)
        if not proposal or not proposal.mitigated:
            return proposal
        method = self._choose(history, budget) if proposal.rows is None else self._first
        proposal = replace(proposal, kept=tuple(sorted({place for trial in history.trials for place in trial.kept})))
        if abilities_of(method).solve:
            own = (t for t in _trials_of(method, history) if t.proposal.learner == proposal.learner and t.useful)
            best = min(own, key=lambda trial: (max(trial.violation, 0), trial.loss), default=None)
            return replace(proposal, mitigation=method, multipliers=best.multipliers if best else None)
        rounds = {"n_estimators": proposal.source.rounds} if proposal.source and proposal.source.rounds else {}
        return replace(proposal, mitigation=method, config=proposal.config | rounds)

    def update(self, trial: Trial) -> None:
        self._searcher.update(trial)

    def _choose(self, history: History, budget: Budget) -> str:
        if not self._others or not (firsts := _trials_of(self._first, history)):
            return self._first
        usual = statistics.median(trial.cost for trial in firsts)
        costs = {self._first: ecf(history, firsts)}
        for method, tries in self._others.items():
            own = _trials_of(method, history)
            one_try = own[-1].cost if own else tries * usual
            # Its cost is known only once it has ended, so it takes one worker at most.
            if one_try < budget.seconds_left and all(proposal.mitigation != method for proposal in history.running):
                costs[method] = one_try + ecf(history, own)
        return min(costs, key=costs.__getitem__)


def _trials_of(method: str, history: History) -> list[Trial]:
    return [trial for trial in history.trials if trial.proposal.mitigation == method]
