"""`make bench-speed`: what two workers gain, what the loop itself costs, and how well the budget is kept.

These are wall times, so the machine must be idle.
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import pandas as pd

from fairautoml_api.manifest import read_manifest
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.spec import SearchSpec
from fairautoml_trainer.data.layout import Table
from fairautoml_trainer.pipeline import split
from fairautoml_trainer.problem import Problem
from fairautoml_trainer.registry.runs import Runs
from fairautoml_trainer.registry.server import Server
from fairautoml_trainer.search.budget import Budget
from fairautoml_trainer.search.executor import Evaluator
from fairautoml_trainer.search.history import History, Proposal, Trial
from fairautoml_trainer.search.loop import Findings, fair_automl
from fairautoml_trainer.search.setup import search
from fairautoml_trainer.search.workers import LocalWorkers

EXAMPLE = Path(__file__).parents[1] / "examples/adult.yaml"
_SECONDS_PER_LIST = 20


class FixedList:
    """Goes round one list of configurations, from 10 to 160 trees."""

    def suggest(self, history: History, budget: Budget) -> Proposal:
        step = budget.trials_started
        return Proposal("XGBoost", {"n_estimators": 10 * 2 ** (step % 5), "max_leaves": 8 * 2 ** (step % 3)})

    def update(self, trial: Trial) -> None:
        """The list does not depend on results."""


def trials_completed(problem: Problem, workers: int) -> int:
    with LocalWorkers(
        Evaluator(replace(problem, cross_validated=False), ["XGBoost"], None, seed=0), workers
    ) as executor:
        executor.wait_until_ready()
        budget = Budget(_SECONDS_PER_LIST, None, time.monotonic)
        findings = fair_automl(FixedList(), executor, budget, Findings(History(problem.constant_loss)), lambda *_: None)
    return sum(trial.evaluation is not None for trial in findings.history.trials)


def seconds_to_log(job: FairAutoMLJob, findings: Findings) -> float:
    with tempfile.TemporaryDirectory() as folder, (server := Server(f"sqlite:///{folder}/mlflow.db", folder)).session():
        runs = Runs(job, server)
        with runs.started({}, []) as run_id:
            start = time.perf_counter()
            runs.log_trials(run_id, findings.history, time.time())
            return time.perf_counter() - start


def main() -> None:
    job = read_manifest(EXAMPLE)
    problem = split(Table(pd.read_parquet(EXAMPLE.parent / job.spec.data.uri)), job.spec)[0].problem
    one, two = trials_completed(problem, 1), trials_completed(problem, 2)
    print(f"In {_SECONDS_PER_LIST} s one worker completed {one} trials and two completed {two}: {two / one:.2f} times")

    findings = search(problem, SearchSpec(budget="60s", parallelism=1, start="LowCost"))
    trials = findings.history.trials
    # A trial that was stopped at the deadline was still fitting.
    fitting = sum(trial.fit_seconds if trial.evaluation else trial.cost for trial in trials)
    own, logging = findings.seconds - fitting, seconds_to_log(job, findings)
    print(f"A 60 s search of {len(trials)} trials ended after {findings.seconds:.3f} s")
    print(
        f"Suggesting and scoring took {own:.2f} s and logging {logging:.2f} s: {(own + logging) / 60:.1%} of the budget"
    )


if __name__ == "__main__":
    main()
