"""One HPSearcher per learner, with the learner chosen by its estimated cost of improvement, as FLAML does."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..learners.base import Config
from .budget import Budget
from .costs import Improvement
from .history import Proposal, Trial
from .searchers import Feedback, HPSearcher

_REPEATS_BEFORE_GIVING_UP = 20
MITIGATE = "mitigate"
"""A hyperparameter of this name is the decision to mitigate, not the learner's."""
RECALLED = "recalled"
"""The ticket of a trial that an earlier attempt's searcher proposed."""


@dataclass
class Contender:
    learner: str
    searcher: HPSearcher
    relative_cost: float
    asked: bool = False
    results: list[Feedback] = field(default_factory=list)
    _pending: dict[str, str] = field(default_factory=dict)
    _known: dict[str, Feedback] = field(default_factory=dict)

    def ask(self, tickets: Iterator[int]) -> Proposal | None:
        """A configuration that has not been tried. The searcher is told the old result of one that has."""
        self.asked = True
        for ticket in map(str, itertools.islice(tickets, _REPEATS_BEFORE_GIVING_UP)):
            if (config := self.searcher.suggest(ticket)) is None:
                break
            identity = _identity(config)
            if identity in self._known:
                self.searcher.update(ticket, self._known[identity])
                continue
            self._pending[ticket] = identity
            own = {name: value for name, value in config.items() if name != MITIGATE}
            return Proposal(self.learner, own, bool(config.get(MITIGATE)), ticket=ticket)
        return None

    def tell(self, proposal: Proposal, feedback: Feedback) -> None:
        self.results.append(feedback)
        if proposal.ticket == RECALLED:  # this searcher hears of it if it asks for the same
            self.asked = True
            for config in (proposal.config, proposal.config | {MITIGATE: proposal.mitigated}):
                self._known[_identity(config)] = feedback
        else:
            self._known[self._pending.pop(proposal.ticket)] = feedback
            self.searcher.update(proposal.ticket, feedback)

    def improvement(self, constant_loss: float) -> Improvement:
        return Improvement.of(
            ((r.cost, r.loss if r.violation <= 0 else constant_loss) for r in self.results), constant_loss
        )


def _identity(config: Config) -> str:
    return repr(sorted(config.items()))


class Proposer:
    def __init__(self, contenders: list[Contender], constant_loss: float, seed: int) -> None:
        self._contenders = {contender.learner: contender for contender in contenders}
        self._constant_loss = constant_loss
        self._random = random.Random(seed)
        self._tickets = itertools.count()

    def suggest(self, budget: Budget) -> Proposal | None:
        remaining = list(self._contenders.values())
        while remaining:
            contender = self._choose(remaining, budget)
            if proposal := contender.ask(self._tickets):
                return proposal
            remaining.remove(contender)
        return None

    def update(self, trial: Trial, mind_fairness: bool) -> None:
        if not trial.proposal.ticket:  # no searcher proposed it
            return
        feedback = Feedback(trial.loss, trial.cost, trial.violation if mind_fairness and trial.evaluation else 0.0)
        self._contenders[trial.proposal.learner].tell(trial.proposal, feedback)

    def _choose(self, contenders: list[Contender], budget: Budget) -> Contender:
        if len(contenders) == 1:
            return contenders[0]
        seconds_left = budget.seconds_left
        measured = [contender for contender in contenders if contender.results]
        affordable = [c for c in measured if min(c.results, key=lambda r: r.loss).cost <= seconds_left] or measured
        improvement = [contender.improvement(self._constant_loss) for contender in affordable]
        costs = [max(each.cost_to_beat(min(p.best for p in improvement)), 1e-9) for each in improvement]
        untried = min((c for c in contenders if not c.asked), key=lambda c: c.relative_cost, default=None)
        if not measured:
            return untried or self._random.choice(contenders)
        # An untried learner's first fit is estimated from the first fits seen, and goes when nothing looks cheaper.
        if untried and untried.relative_cost * min(c.results[0].cost / c.relative_cost for c in measured) < min(costs):
            return untried
        return self._random.choices(affordable, [1 / cost for cost in costs])[0]
