"""`make bench-headline`: runs what is not stored yet, then holds the results against their targets."""

import argparse
import itertools
import os
from pathlib import Path

from ..grid import LEARNERS, LIMITS, METRICS, TABLES, Case

ROOT = Path(__file__).parents[2]
PARTS = ("cost", "speed", "default", "peers")
# Those where the limit is at least 3 standard errors of the audit.
MEASURABLE = [(table, "parity", 0.05) for table in ("adult", "bank", "meps")]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.headline", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds adult.parquet and the other tables")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[10, 11, 12], help="for every cell; tune on 0 to 9")
    parser.add_argument("--more-seeds", nargs="*", type=int, default=list(range(13, 20)), help="for measurable cells")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--limits", nargs="+", type=float, default=list(LIMITS))
    parser.add_argument("--learners", choices=LEARNERS, default="default", help="ours; the baseline's is XGBoost")
    parser.add_argument("--baseline", choices=("run", "stored"), default="run", help="stored: as it is, and only that")
    parser.add_argument("--peers-python", type=Path, default=ROOT / ".venv-peers/bin/python")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="runs at a time")
    parser.add_argument("--results", type=Path, default=ROOT / "benchmarks/output/runs", help="the stored runs")
    parser.add_argument("--report", type=Path, default=ROOT / "benchmarks/output/headline.md")
    given = parser.parse_args()
    if missing := [table for table in given.tables if not (given.data / f"{table}.parquet").is_file()]:
        parser.error(f"{given.data} lacks {', '.join(f'{table}.parquet' for table in missing)}")

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # before NumPy loads: idle threads burn CPU time
    from ..cache import Record, stored
    from ..runner import run_all
    from . import cost, peers, targets

    cells = list(itertools.product(given.tables, METRICS, given.limits))
    grid = [(seed, cell) for seed in given.seeds for cell in cells]
    more = [(seed, cell) for seed in given.more_seeds for cell in cells if cell in MEASURABLE]

    def ours(splits: list[tuple[int, tuple[str, str, float]]], strategy: str, budget: int) -> list[Record]:
        cases = [Case(seed, given.learners, *cell, strategy, budget) for seed, cell in splits]
        return run_all(cases, given.data, given.results, given.jobs)

    def baseline(splits: list[tuple[int, tuple[str, str, float]]]) -> list[Record]:
        cases = [Case(seed, "xgboost", *cell, "Adaptive", 120) for seed, cell in splits]
        if given.baseline == "run":
            return run_all(cases, given.data, given.results, given.jobs)
        return [record for case in cases if (record := stored(given.results, case))]

    sections = [targets.setting(given.seeds, given.more_seeds, given.baseline == "stored")]
    if "cost" in given.parts:
        sections += targets.cost(cost.measure(given.data / "adult.parquet", given.seeds))
    if "speed" in given.parts:
        sections += targets.speed(ours(grid, "NoMargin", 120), ours(grid, "FirstTrial", 10), baseline(grid))
    if "default" in given.parts:
        runs = ours(grid + more, "Default", 30)
        sections += targets.default(runs, baseline(grid + more), MEASURABLE, given.data)
    if "peers" in given.parts:
        runs = ours([(seed, cell) for seed, cell in grid if cell[2] == 0.05], "Default", 30)
        sections += targets.peers(runs, peers.run_all(runs, given.data, given.results, given.peers_python, given.jobs))
    given.report.parent.mkdir(parents=True, exist_ok=True)
    given.report.write_text("\n\n".join([targets.TITLE, *sections]) + "\n")
    print(f"The report is in {given.report}")


if __name__ == "__main__":
    main()
