"""Builds the search that a spec asks for, and runs it."""

import time

import joblib

from fairautoml_api.spec import SearchSpec

from ..flaml_import import flaml
from ..learners import LEARNERS
from ..learners.base import Config, Learner, Space
from ..problem import Problem
from .budget import Budget, Clock
from .executor import Evaluator
from .history import History
from .loop import Findings, Observer, fair_automl
from .proposer import MITIGATE, Contender, Proposer
from .searchers import SEARCHERS
from .strategies import STRATEGIES
from .strategies.aiming import CorrectedAim
from .workers import LocalWorkers


def mitigation_name(spec: SearchSpec) -> str | None:
    if spec.strategy == "Never":
        return None
    return "ExponentiatedGradient" if spec.mitigation == "Auto" else spec.mitigation


def search(
    problem: Problem, spec: SearchSpec, observe: Observer = lambda *_: None, clock: Clock = time.monotonic
) -> Findings:
    evaluator = Evaluator(problem, spec.learners, mitigation_name(spec), spec.seed)
    evaluator.load_parts()  # an unknown extension is refused here, not in every worker
    # joblib counts the CPUs of the container's quota and of this process's affinity, not the node's.
    count = min(spec.parallelism or joblib.cpu_count(), spec.max_trials or 256)
    with LocalWorkers(evaluator, count) as workers:
        searcher = STRATEGIES[spec.strategy](build_proposer(problem, spec))
        if any(constraint.aim != constraint.limit for constraint in problem.constraints):  # not under margin: None
            searcher = CorrectedAim(searcher, [constraint.aim for constraint in problem.constraints])
        workers.wait_until_ready()
        budget = Budget(spec.budget_seconds, spec.max_trials, clock)
        return fair_automl(searcher, workers, budget, History(problem.constant_loss), observe)


def build_proposer(problem: Problem, spec: SearchSpec) -> Proposer:
    return Proposer([_contender(name, problem, spec) for name in spec.learners], problem.constant_loss, spec.seed)


def _contender(name: str, problem: Problem, spec: SearchSpec) -> Contender:
    learner: Learner = LEARNERS[name]()
    space = learner.space(problem)
    if spec.strategy == "AsHyperparameter":
        space = space | {MITIGATE: {"domain": flaml.tune.choice([False, True]), "init_value": False}}
    start = {key: entry["init_value"] for key, entry in space.items() if "init_value" in entry}
    if spec.start == "Auto":
        start |= _within(space, learner.good_start(problem))
    searcher = SEARCHERS["CFO" if spec.searcher == "Auto" else spec.searcher](space, start, spec.seed)
    return Contender(name, searcher, learner.relative_cost)


def _within(space: Space, config: Config) -> Config:
    """FLAML's spaces shrink with the table, so a usual value can lie above one."""
    domains = {name: space[name]["domain"] for name in config}
    return {name: value if domains[name].is_valid(value) else domains[name].upper - 1 for name, value in config.items()}
