"""Worked histories, and a clock that moves only when told to."""

from fairautoml_trainer.fairness.constraint import Assessment
from fairautoml_trainer.learners.evaluation import Evaluation
from fairautoml_trainer.search.budget import Budget
from fairautoml_trainer.search.history import History, Proposal, Trial

CONSTANT_LOSS = 0.5


class FakeClock:
    now = 0.0

    def __call__(self):
        return self.now


def budget_with(seconds_left, of=100.0):
    budget = Budget(of, None, clock := FakeClock())
    clock.now = of - seconds_left
    return budget


def score(loss, fair, useful=True, within_limit=None):
    over_limit = -0.5 if (fair if within_limit is None else within_limit) else 1.0
    return Evaluation(loss, useful, Assessment((0.0,), -0.2 if fair else 1.0, over_limit))


def plain(cost, loss, fair=False, **details):
    return Trial(Proposal("XGBoost", {"n_estimators": 4}), cost, 0.0, score(loss, fair, **details))


def mitigated(source, cost, loss=None, fair=True):
    return Trial(Proposal("XGBoost", {}, True, source), cost, 0.0, None if loss is None else score(loss, fair))


def history(*trials):
    return History(CONSTANT_LOSS, list(trials))
