"""One tool on one sample, in a process of its own: `python -m benchmarks.population.attempt DATA TOOL CELL SEED`."""

import json
import sys
from pathlib import Path
from typing import Any, cast

from .cells import SUITES
from .frontiers import frontier_attempt
from .tools import TOOLS
from .truth import judge, judge_merit, judge_scores


def attempt(data: Path, tool: str, name: str, seed: int) -> dict[str, Any]:
    cell = next(cell for draws in SUITES.values() for cell, _ in draws if cell.name == name)
    sample, rest = cell.population.draw(data, cell.rows, seed)
    if cell.tolerance is not None:
        return frontier_attempt(cell, sample, rest, seed)
    fit = TOOLS[tool].fit(cell, limits := cell.limits(sample), sample, seed)
    record = {"ending": fit.ending, "verdict": fit.verdict, "seconds": fit.seconds and round(fit.seconds, 2)}
    record |= {"frontier": json.dumps(fit.frontier)} if fit.frontier else {}
    record["held"] = fit.held
    inputs = rest.drop(columns=cell.population.target)
    if fit.merits:
        return record | {"merits": json.dumps([judge_merit(cell, rest, merit(inputs)) for merit in fit.merits])}
    if cell.decision and (predict := cast(Any, fit.predict)):
        return record | judge_scores(cell, limits, rest, predict(inputs), predict(inputs, {"probability": True}))
    picks = [(at, judge(cell.population, limits, rest, predict(inputs))) for at, predict in fit.picks]
    if picks:  # the last is the model that was returned
        return (
            record
            | picks[-1][1]
            | {"picks": json.dumps([[round(at, 2), own["loss"], own["within"]] for at, own in picks])}
        )
    return record | (judge(cell.population, limits, rest, fit.predict(inputs)) if fit.predict else {})


if __name__ == "__main__":
    print("\n" + json.dumps(attempt(Path(sys.argv[1]), sys.argv[2], sys.argv[3], int(sys.argv[4]))))
