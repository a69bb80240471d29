"""Algorithm 1, with several trials under way at once."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..serving.predictors import Predictor
from .budget import Budget
from .executor import Executor
from .history import History, Proposal, Trial
from .strategies.base import FairSearcher

_LONGEST_WAIT_SECONDS = 0.2
_RUNNERS_UP = 4


@dataclass
class Findings:
    history: History
    seconds: float = 0.0
    predictors: dict[Trial, Predictor] = field(default_factory=dict)
    finished: bool = False
    keeps_runners_up: bool = False

    @property
    def runners_up(self) -> list[Trial]:
        """The best few fair trials, of which an incumbent may settle a tie."""
        fair = sorted((trial for trial in self.history.trials if trial.fair), key=lambda trial: trial.loss)
        return fair[: _RUNNERS_UP * self.keeps_runners_up]

    def record(self, trial: Trial, predictor: Predictor | None) -> None:
        """Adds the trial, and lets go of every model that can no longer be the pick or on the frontier."""
        self.history.running.remove(trial.proposal)
        self.history.trials.append(trial)
        if predictor is not None:
            self.predictors[trial] = predictor
            kept = {*self.history.shortlist(), self.history.best_plain(), self.history.nearest(), *self.runners_up}
            self.predictors = {best: own for best, own in self.predictors.items() if best in kept}

    def copy(self) -> "Findings":
        """Stays as it is while the search goes on."""
        history = History(self.history.constant_loss, list(self.history.trials), went_stale=self.history.went_stale)
        return Findings(history, self.seconds, dict(self.predictors), self.finished)


Observer = Callable[[Findings, Budget], None]


def fair_automl(
    searcher: FairSearcher, executor: Executor, budget: Budget, findings: Findings, *observers: Observer
) -> Findings:
    """`findings` are empty, or those of an interrupted search that this one goes on with."""
    history = findings.history
    for trial in history.trials:
        searcher.update(trial)
    started_at: dict[Proposal, float] = {}
    try:
        while budget.seconds_left > 0:
            while executor.has_room() and budget.share_used < 1 and (proposal := searcher.suggest(history, budget)):
                budget.trials_started += 1
                started_at[proposal] = budget.elapsed
                history.running.append(proposal)
                executor.submit(proposal)
            if not history.running and (executor.has_room() or budget.share_used >= 1):
                break
            findings.seconds = budget.elapsed
            for observe in observers:
                observe(findings, budget)
            for proposal, result in executor.wait(min(budget.seconds_left, _LONGEST_WAIT_SECONDS)):
                now = budget.elapsed
                outcome = result.evaluation, result.failure, result.fit_seconds, result.rounds, result.multipliers
                trial = Trial(proposal, now - started_at[proposal], now, *outcome, result.kept)
                findings.record(trial, result.predictor)
                searcher.update(trial)
    finally:  # trials that a signal cuts short were spent too
        findings.seconds = budget.elapsed
        for proposal in list(history.running):
            findings.record(Trial(proposal, findings.seconds - started_at[proposal], findings.seconds), None)
    findings.finished, history.went_stale = True, history.went_stale and budget.share_used < 1
    for observe in observers:
        observe(findings, budget)
    return findings
