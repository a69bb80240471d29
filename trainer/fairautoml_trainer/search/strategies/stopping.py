"""Ends the search when a better model is no longer worth its estimated cost."""

from statistics import median

from ..budget import Budget
from ..costs import ecf
from ..history import History, Proposal, Trial
from .base import FairSearcher, candidates

# The budget says what the job would pay. One more improvement is small, so it is worth only a part of that.
_SHARE_OF_BUDGET = 0.04
# One that takes more tries than this is luck, and choosing on luck makes the held-out gap too kind.
_MOST_TRIALS = 50


def worth_of_an_improvement(history: History, budget: Budget) -> float:
    return min(_SHARE_OF_BUDGET * budget.seconds, _MOST_TRIALS * median(trial.cost for trial in history.trials))


class WhileWorthwhile:
    def __init__(self, searcher: FairSearcher, learners: list[str], strategy: str) -> None:
        self._searcher, self._learners, self._strategy = searcher, set(learners), strategy

    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        pick, tried = history.pick(), [*(trial.proposal for trial in history.trials), *history.running]
        # Without a fair model there is all to gain, and nothing is known of a learner or mitigation until it is tried.
        is_known = pick is not None and pick.fair and self._learners <= {proposal.learner for proposal in tried}
        if self._strategy != "Never" and not history.of(mitigated=True):
            is_known = is_known and all(trial.loss >= history.fair_loss for trial in candidates(history))
        history.went_stale = is_known and ecf(history, history.trials) > worth_of_an_improvement(history, budget)
        if not (pick and history.went_stale):
            return self._searcher.suggest(history, budget)
        # What fairness cost shows only beside the same model without the limits.
        own = pick.proposal
        plain = [(each.learner, each.config, each.rows) for each in tried if not each.mitigated]
        is_shown = own.source or (own.learner, own.config, own.rows) in plain or own.rows != tried[-1].rows
        return Proposal(own.learner, own.config) if self._strategy == "Adaptive" and not is_shown else None

    def update(self, trial: Trial) -> None:
        self._searcher.update(trial)
