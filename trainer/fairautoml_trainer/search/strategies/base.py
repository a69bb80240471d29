"""What strategies share."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

from ..budget import Budget
from ..history import History, Proposal, Trial
from ..proposer import Proposer


class FairSearcher(Protocol):
    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        """The next trial, or None if there is none until another has ended."""

    def update(self, trial: Trial) -> None: ...


@dataclass
class Strategy:
    proposer: Proposer
    minds_fairness: ClassVar[bool] = False
    """Whether its searchers hear of every trial and its violation, or only of plain trials' losses."""

    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        return self.proposer.suggest(budget)

    def update(self, trial: Trial) -> None:
        """Algorithm 3. ECF follows from the history when it is needed."""
        if self.minds_fairness or not trial.mitigated:
            self.proposer.update(trial, self.minds_fairness)


def candidates(history: History) -> list[Trial]:
    """Line 2 of Algorithm 2, best first: useful, unfair plain trials whose mitigation has not been tried."""
    taken = {proposal.source for proposal in (*history.running, *(trial.proposal for trial in history.trials))}
    unfair = (trial for trial in history.of(False) if trial.useful and not trial.fair and trial not in taken)
    return sorted(unfair, key=lambda trial: trial.loss)


def mitigation_of(plain: Trial) -> Proposal:
    return Proposal(plain.proposal.learner, plain.proposal.config, mitigated=True, source=plain)
