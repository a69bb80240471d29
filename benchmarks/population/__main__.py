"""`make bench-population`: runs what is not stored yet, and reports on it."""

import argparse
import os
from pathlib import Path

import pandas as pd

from ..cache import digest
from .cells import SUITES
from .frontiers import frontier_report
from .report import report
from .runner import ROOT, complete, read
from .scores_report import FREE, scores_report
from .tools import TOOLS

_OURS = "ours", "whole budget"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.population", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds adult.parquet and the other tables")
    parser.add_argument("--suite", choices=SUITES, default="tuning")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--cells", default="", metavar="TEXT", help="only those with this in their name")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="runs at a time")
    parser.add_argument("--output", type=Path, default=ROOT / "benchmarks/output", help="for our runs and the report")
    given = parser.parse_args()
    if not (draws := [(cell, seed) for cell, seed in SUITES[given.suite] if given.cells in cell.name]):
        parser.error(f"No cell of that suite has {given.cells!r} in its name.")

    kind = given.suite.partition("-")[0]
    wanted = ["ours"] if kind == "frontier" else given.tools

    # The others are run once, and kept in Git. Ours are run again whenever our code changes.
    code = digest(
        b"".join(path.read_bytes() for part in ("api", "trainer") for path in sorted((ROOT / part).rglob("*.py")))
    )
    files = {False: Path(__file__).with_name("baselines.csv"), True: given.output / f"population-{code}.csv"}
    for is_ours, results in files.items():
        if tools := [tool for tool in wanted if (tool in _OURS) == is_ours and tool != FREE]:
            complete(results, draws, tools, given.data, given.jobs)
    # Where Keep held nothing, a run under Free would be the same one.
    ours = read(files[True]).query("tool == 'ours'")
    held = set(ours[ours.held > 0].set_index(["cell", "seed"]).index)
    if FREE in wanted:
        complete(
            files[True], [each for each in draws if (each[0].name, each[1]) in held], [FREE], given.data, given.jobs
        )
    same = [ours[~(ours.held > 0)].assign(tool=FREE)] if FREE in wanted else []
    runs = pd.concat([*(read(results) for results in files.values() if results.exists()), *same])
    given.output.mkdir(parents=True, exist_ok=True)
    write = {"scores": scores_report, "frontier": frontier_report}.get(kind, report)
    (page := given.output / f"population-{given.suite}.md").write_text(write(runs, draws))
    print(f"The report is in {page}")


if __name__ == "__main__":
    main()
