"""A made-up loss surface on a fake clock."""

import math

from fairautoml_trainer.search.executor import Measurement
from fairautoml_trainer.serving.predictors import Constant
from histories import FakeClock, score


class Surface:
    """An executor whose trials take 1 s, or 10 s mitigated. More trees are better, and unfair unless mitigated."""

    def __init__(self, workers=1, fair_below=0, failing=lambda proposal: False):
        self.clock, self.workers, self.due = FakeClock(), workers, {}
        self.fair_below, self.failing = fair_below, failing

    def has_room(self):
        return len(self.due) < self.workers

    def submit(self, proposal):
        self.due[proposal] = self.clock.now + (10 if proposal.mitigated else 1)

    def wait(self, seconds):
        self.clock.now = min(self.clock.now + seconds, *self.due.values())
        ended = [proposal for proposal, due in self.due.items() if due <= self.clock.now]
        self.due = {proposal: due for proposal, due in self.due.items() if proposal not in ended}
        return [(proposal, self.result(proposal)) for proposal in ended]

    def result(self, proposal):
        if self.failing(proposal):
            return Measurement(failure="it broke")
        trees = proposal.config.get("n_estimators", 4)
        loss = 0.1 + 0.3 / math.log2(trees) + 0.02 * proposal.mitigated + 0.2 * (proposal.learner == "ExtraTrees")
        return Measurement(score(loss, fair=proposal.mitigated or trees < self.fair_below), Constant(0))
