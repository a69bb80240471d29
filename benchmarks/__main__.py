"""`make bench`: runs the chosen part of the paper's grid, then draws the figures and tests the claims."""

import argparse
import itertools
import os
from pathlib import Path

from .grid import LEARNERS, LIMITS, METRICS, STRATEGIES, TABLES, Case

ROOT = Path(__file__).parents[1]
PAPERS_STRATEGIES = [name for name in STRATEGIES if name != "FairBO"]


def grid(
    seeds: list[int],
    learners: list[str],
    tables: list[str],
    metrics: list[str],
    limits: list[float],
    strategies: list[str],
    budgets: list[int],
) -> set[Case]:
    cases = (Case(*each) for each in itertools.product(seeds, learners, tables, metrics, limits, strategies, budgets))
    return {case.without_limit() if case.strategy == "Unconstrained" else case for case in cases}


def claims_grid() -> set[Case]:
    """The runs behind docs/benchmarks.md."""
    one = grid([0, 1, 2], ["xgboost"], ["adult", "bank"], ["parity"], list(LIMITS), PAPERS_STRATEGIES, [120])
    return one | grid([0, 1, 2], ["several"], ["adult"], ["parity"], [0.01], PAPERS_STRATEGIES, [120])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds adult.parquet and the other tables")
    parser.add_argument("--claims", action="store_true", help="the runs behind docs/benchmarks.md, in place of a grid")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=["xgboost"])
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--metrics", nargs="+", choices=METRICS, default=list(METRICS))
    parser.add_argument("--limits", nargs="+", type=float, default=list(LIMITS))
    parser.add_argument("--strategies", nargs="+", choices=STRATEGIES, default=PAPERS_STRATEGIES)
    parser.add_argument("--budgets", nargs="+", type=int, default=[120], help="in CPU seconds")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="runs at a time")
    parser.add_argument("--results", type=Path, default=ROOT / "benchmarks/output/runs", help="the stored runs")
    parser.add_argument("--report", type=Path, help="a folder for the tables and figures")
    given = parser.parse_args()
    axes = given.seeds, given.learners, given.tables, given.metrics, given.limits, given.strategies, given.budgets
    cases = claims_grid() if given.claims else grid(*axes)
    if missing := sorted({case.table for case in cases if not (given.data / f"{case.table}.parquet").is_file()}):
        parser.error(f"{given.data} lacks {', '.join(f'{table}.parquet' for table in missing)}")

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # before NumPy loads: idle threads burn CPU time
    from .runner import run_all

    records = run_all(sorted(cases), given.data, given.results, given.jobs)
    from .report import write_report

    write_report(records, given.report or ROOT / ("docs/claims" if given.claims else "benchmarks/output"))


if __name__ == "__main__":
    main()
