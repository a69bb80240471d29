"""Builds the search that a spec asks for, and runs it."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from importlib.util import find_spec

import joblib

from fairautoml_api.errors import invalid_spec
from fairautoml_api.spec import SearchSpec

from ..capacity import Size
from ..learners import LEARNERS
from ..learners.flaml_import import flaml_module
from ..mitigation import abilities_of
from ..problem import Problem
from .budget import Budget, Clock
from .executor import Evaluator, Executor
from .history import History, Proposal
from .loop import Findings, Observer, fair_automl
from .memory import affordable_workers
from .planning.held_out import LARGE_TABLE_ROWS
from .proposer import MITIGATE, Contender, Proposer
from .searchers import SEARCHERS
from .start import Start
from .strategies import STRATEGIES
from .strategies.base import FairSearcher
from .strategies.growing import GrowingSamples
from .strategies.methods import MethodChoice
from .strategies.opening import Opening
from .strategies.stopping import WhileWorthwhile
from .strategies.target_bounds import CorrectedBounds
from .workers import LocalWorkers

_USUAL_TRAINING_SHARE = 0.6
_COLD = Start()


def search(
    problem: Problem,
    spec: SearchSpec,
    observers: Sequence[Observer] = (),
    clock: Clock = time.monotonic,
    *,
    findings: Findings | None = None,
    last_winner: Proposal | None = None,
) -> Findings:
    """Runs the search. It adds to `findings`, if those of an interrupted search are given, with the budget left."""
    findings = findings or Findings(History(problem.constant_loss))
    if findings.finished:  # its pick may have met the audit rows, so no other model gets a turn
        return findings
    evaluator = Evaluator(
        problem, spec.learners, None if spec.strategy == "Never" else spec.first_mitigation, spec.seed
    )
    evaluator.load_parts()  # an unknown extension is refused here, not in every worker
    with _executor(evaluator, spec) as workers:
        searcher = build_searcher(problem, spec, Start(last_winner, list(findings.history.trials)))
        workers.wait_until_ready()
        budget = Budget(spec.budget_seconds, spec.max_trials, clock, (findings.seconds, len(findings.history.trials)))
        return fair_automl(searcher, workers, budget, findings, *observers)


def _executor(evaluator: Evaluator, spec: SearchSpec) -> AbstractContextManager[Executor]:
    most, problem = spec.max_trials or 256, evaluator.problem
    if spec.ray:
        if find_spec("ray") is None:
            advice = 'build the image with --build-arg RAY=true, or install this package with ".[ray]"'
            raise invalid_spec(f"spec.search.ray: Ray is not installed; {advice}.")
        from .ray_workers import RayWorkers

        return RayWorkers(evaluator, spec.ray.address, spec.parallelism, most)
    size = Size(round(len(problem.train) / _USUAL_TRAINING_SHARE), len(problem.categories))
    # joblib counts the CPUs of the container's quota and of this process's affinity, not the node's.
    return LocalWorkers(evaluator, min(spec.parallelism or min(joblib.cpu_count(), affordable_workers(size)), most))


def build_searcher(problem: Problem, spec: SearchSpec, start: Start = _COLD) -> FairSearcher:
    searcher: FairSearcher = STRATEGIES[spec.strategy](build_proposer(problem, spec, start))
    method, is_quick = spec.first_mitigation, spec.start == "Auto"
    solves = abilities_of(method).solve is not None
    if not solves and any(constraint.margins for constraint in problem.constraints):
        searcher = CorrectedBounds(searcher, [constraint.target_bound for constraint in problem.constraints])
    if is_quick:
        searcher = WhileWorthwhile(searcher, spec.learners, spec.strategy)
    if is_quick and solves and spec.strategy == "Adaptive":
        searcher = Opening(searcher, start.known_good(problem, spec))
    # The other methods need every group among the training rows, which a sample may lack.
    if is_quick and solves and len(problem.train) > LARGE_TABLE_ROWS:
        searcher = GrowingSamples(searcher, len(problem.train))
    others = {name: abilities_of(name).fits for name in problem.mitigations if spec.mitigation == "Auto"}
    return MethodChoice(searcher, method, {name: fits(problem) for name, fits in others.items() if fits})


def build_proposer(problem: Problem, spec: SearchSpec, start: Start = _COLD) -> Proposer:
    return Proposer(
        [_contender(name, problem, spec, start) for name in spec.learners], problem.constant_loss, spec.seed
    )


def _contender(name: str, problem: Problem, spec: SearchSpec, start: Start) -> Contender:
    space, config = start.point(name, problem, spec)
    if spec.strategy == "AsHyperparameter":
        space = space | {MITIGATE: {"domain": flaml_module("flaml.tune").choice([False, True]), "init_value": False}}
        config.setdefault(MITIGATE, False)
    # With the first attempt's seed, a resumed searcher would take the same steps again.
    searcher = SEARCHERS["CFO" if spec.searcher == "Auto" else spec.searcher](
        space, config, spec.seed + len(start.earlier)
    )
    return Contender(name, searcher, LEARNERS[name]().relative_cost)
