"""What strategies share."""

from typing import Protocol

from ..budget import Budget
from ..history import History, Proposal, Trial


class FairSearcher(Protocol):
    def suggest(self, history: History, budget: Budget) -> Proposal | None:
        """The next trial, or None if there is none until another has ended."""

    def update(self, trial: Trial) -> None: ...


def candidates(history: History) -> list[Trial]:
    """Line 2 of Algorithm 2, best first: useful, unfair plain trials whose mitigation has not been tried."""
    taken = {proposal.source for proposal in (*history.running, *(trial.proposal for trial in history.trials))}
    unfair = (trial for trial in history.of(False) if trial.useful and not trial.fair and trial not in taken)
    return sorted(unfair, key=lambda trial: trial.loss)


def mitigation_of(plain: Trial) -> Proposal:
    return Proposal(plain.proposal.learner, plain.proposal.config, mitigated=True, source=plain)
