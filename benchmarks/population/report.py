"""The figures over all the cells, for each tool and for each cell."""

import numpy as np
import pandas as pd

from ..markdown import Row, table
from .cells import Cell


def report(runs: pd.DataFrame, draws: list[tuple[Cell, int]]) -> str:
    facts = [(cell.name, seed, cell.budget, cell.bound is None, cell.population.loss) for cell, seed in draws]
    runs = runs.merge(pd.DataFrame(facts, columns=["cell", "seed", "budget", "demands_confirmed", "loss_name"]))
    runs = runs.assign(within=runs.within.eq(True), is_given=runs.ending.isin(["Registered", "Fitted"]))
    figures = {tool: _figures(own, runs[runs.tool == "release"]) for tool, own in runs.groupby("tool")}
    lines: list[Row] = [[name, *(own[name] for own in figures.values())] for name in next(iter(figures.values()))]
    cells: list[Row] = [
        [cell, *(_in_short(own[own.tool == tool]) for tool in figures)] for cell, own in runs.groupby("cell")
    ]
    sections = (
        "# Against whole populations",
        f"Seeds {', '.join(map(str, sorted(set(runs.seed))))}; CPU seconds on {' and '.join(set(runs.processor))}.",
        table(["", *figures], lines),
        "For each cell: models given, of runs; how many of those are truly fair; then the mean true loss and value of"
        " all the models found, and the mean seconds.",
        table(["Population, rows, limit, budget", *figures], cells),
    )
    return "\n\n".join(sections) + "\n"


def _figures(runs: pd.DataFrame, release: pd.DataFrame) -> dict[str, str]:
    long, runs = runs[runs.budget > Cell.budget], runs[runs.budget == Cell.budget]
    usual = runs[~runs.demands_confirmed]
    searched = usual[usual.seconds.notna()]
    # A regression's loss has another unit, and an unfair model's is no achievement.
    both = runs[runs.within & (runs.loss_name != "MSE")].merge(release[release.within], on=["cell", "seed"])
    extra = (both.loss_x - both.loss_y).groupby(both.cell).mean()
    return {
        "Refused before the search": _share(usual.seconds.isna()),
        "Of the runs that search, give a model": _share(searched.is_given),
        "Of those models, truly within the limits": _share(searched.within[searched.is_given]),
        "Of the models that the gate refused, truly within them": _share(
            searched.within[~searched.is_given & searched.loss.notna()]
        ),
        "Of the `Confirmed`, truly within them": _share(runs.within[runs.verdict == "Confirmed"]),
        "Jobs that demand `Confirmed`, registered": _share(runs.is_given[runs.demands_confirmed]),
        "Error less the release's, where both are fair: mean of the cells; worst": (
            f"{extra.mean():+.4f}; {extra.max():+.4f}" if len(extra) else ""
        ),
        "Seconds (geometric mean)": f"{np.exp(np.log(searched.seconds).mean()):.1f}" if len(searched) else "",
        "Seconds spent of 5 minutes, on 50,000 rows": f"{long.seconds.mean():.0f}" if len(long) else "",
    }


def _share(flags: pd.Series) -> str:
    return f"{flags.sum()} of {len(flags)} ({flags.mean():.0%})" if len(flags) else ""


def _in_short(runs: pd.DataFrame) -> str:
    counts = f"{runs.is_given.sum()}/{len(runs)}" if len(runs) else ""
    if runs.loss.isna().all():
        return counts
    fair, means = (runs.is_given & runs.within).sum(), runs[["loss", "value", "seconds"]].mean()
    return f"{counts}; {fair}; {means.loss:.3f}, {means.value:.3f}, {means.seconds:.1f} s"
