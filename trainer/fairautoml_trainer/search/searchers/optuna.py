"""Optuna's TPE sampler. Told of violations, it is constrained Bayesian optimisation, as FairBO is."""

import math
from typing import Any

import optuna

from ...learners.base import Config, Space
from ...learners.flaml_import import flaml_module
from . import Feedback

optuna.logging.set_verbosity(optuna.logging.ERROR)


class Optuna:
    def __init__(self, space: Space, start: Config, seed: int) -> None:
        self._distributions = {name: _distribution(entry["domain"]) for name, entry in space.items()}
        self._study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
        self._study.enqueue_trial(start)
        self._pending: dict[str, optuna.Trial] = {}

    def suggest(self, ticket: str) -> Config | None:
        trial = self._pending[ticket] = self._study.ask(self._distributions)
        return dict(trial.params)

    def update(self, ticket: str, feedback: Feedback) -> None:
        trial = self._pending.pop(ticket)
        if math.isinf(feedback.loss):
            self._study.tell(trial, state=optuna.trial.TrialState.FAIL)
        else:
            trial.set_constraint("fairness", feedback.violation)
            self._study.tell(trial, feedback.loss)


def _distribution(domain: Any) -> Any:
    sample = flaml_module("flaml.tune.sample")
    if isinstance(domain, sample.Categorical):
        return optuna.distributions.CategoricalDistribution(domain.categories)
    log = isinstance(domain.get_sampler(), sample.LogUniform)
    if isinstance(domain, sample.Integer):  # FLAML's upper bound is exclusive
        return optuna.distributions.IntDistribution(domain.lower, domain.upper - 1, log=log)
    return optuna.distributions.FloatDistribution(domain.lower, domain.upper, log=log)
