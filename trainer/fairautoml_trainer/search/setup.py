"""Builds the search that a spec asks for, and runs it."""

import time

import joblib

from fairautoml_api.spec import SearchSpec

from ..flaml_import import flaml
from ..learners import LEARNERS
from ..learners.base import Config, Learner, Space, as_booster
from ..mitigation import LAGRANGIAN
from ..problem import Problem
from .budget import Budget, Clock
from .executor import Evaluator
from .history import History, Proposal
from .loop import Findings, Observer, fair_automl
from .proposer import MITIGATE, Contender, Proposer
from .searchers import SEARCHERS
from .strategies import STRATEGIES
from .strategies.aiming import CorrectedAim
from .strategies.base import FairSearcher
from .strategies.growing import LARGE_TABLE_ROWS, GrowingSamples
from .strategies.methods import MethodChoice
from .strategies.opening import Opening
from .strategies.stale import StopWhenStale
from .workers import LocalWorkers


def search(
    problem: Problem, spec: SearchSpec, observe: Observer = lambda *_: None, clock: Clock = time.monotonic
) -> Findings:
    evaluator = Evaluator(problem, spec.learners, None if spec.strategy == "Never" else _first_method(spec), spec.seed)
    evaluator.load_parts()  # an unknown extension is refused here, not in every worker
    # joblib counts the CPUs of the container's quota and of this process's affinity, not the node's.
    count = min(spec.parallelism or joblib.cpu_count(), spec.max_trials or 256)
    with LocalWorkers(evaluator, count) as workers:
        searcher = build_searcher(problem, spec)
        workers.wait_until_ready()
        budget = Budget(spec.budget_seconds, spec.max_trials, clock)
        return fair_automl(searcher, workers, budget, History(problem.constant_loss), observe)


def build_searcher(problem: Problem, spec: SearchSpec) -> FairSearcher:
    searcher: FairSearcher = STRATEGIES[spec.strategy](build_proposer(problem, spec))
    method, is_quick = _first_method(spec), spec.start == "Auto"
    if method != LAGRANGIAN and any(constraint.margins for constraint in problem.constraints):
        searcher = CorrectedAim(searcher, [constraint.aim for constraint in problem.constraints])
    if is_quick and method == LAGRANGIAN and spec.strategy == "Adaptive":
        searcher = Opening(searcher, _known_good(spec))
    # The other methods need every group among the training rows, which a sample may lack.
    if is_quick and method == LAGRANGIAN and len(problem.train) > LARGE_TABLE_ROWS:
        searcher = GrowingSamples(searcher, len(problem.train))
    searcher = MethodChoice(searcher, method, _other_methods(problem) if spec.mitigation == "Auto" else {})
    return StopWhenStale(searcher) if is_quick else searcher


def build_proposer(problem: Problem, spec: SearchSpec) -> Proposer:
    return Proposer([_contender(name, problem, spec) for name in spec.learners], problem.constant_loss, spec.seed)


def _first_method(spec: SearchSpec) -> str:
    return LAGRANGIAN if spec.mitigation == "Auto" else spec.mitigation


def _other_methods(problem: Problem) -> dict[str, float]:
    """Those that the job permits and that are no lottery, with about how many fits each takes."""
    directions = sum(2 * len(c.comparisons) * (c.constrained - 1) for c in problem.constraints)
    methods = {"GridSearch": max(21.0, directions)}
    if problem.may_read_groups and [c.metric for c in problem.constraints] == ["DemographicParity"]:
        methods["DisparateImpactRepair"] = 1.0
    return methods


def _known_good(spec: SearchSpec) -> list[Proposal]:
    boosters = {name: booster for name in spec.learners if (booster := as_booster(LEARNERS[name]()))}
    cheapest_first = sorted(boosters, key=lambda name: boosters[name].relative_cost)
    return [Proposal(name, config) for name in cheapest_first for config in boosters[name].known_good]


def _contender(name: str, problem: Problem, spec: SearchSpec) -> Contender:
    learner: Learner = LEARNERS[name]()
    if spec.start == "Auto" and (booster := as_booster(learner)):
        space, good = booster.quick_space(), booster.known_good[0]
    else:
        space, good = learner.space(problem), learner.good_start(problem) if spec.start == "Auto" else {}
    if spec.strategy == "AsHyperparameter":
        space = space | {MITIGATE: {"domain": flaml.tune.choice([False, True]), "init_value": False}}
    start = {key: entry["init_value"] for key, entry in space.items() if "init_value" in entry} | _within(space, good)
    searcher = SEARCHERS["CFO" if spec.searcher == "Auto" else spec.searcher](space, start, spec.seed)
    return Contender(name, searcher, learner.relative_cost)


def _within(space: Space, config: Config) -> Config:
    """FLAML's spaces shrink with the table, so a usual value can lie above one."""
    domains = {name: space[name]["domain"] for name in config}
    return {name: value if domains[name].is_valid(value) else domains[name].upper - 1 for name, value in config.items()}
