"""The figures over all the cells, for each tool and for each cell."""

import json

import numpy as np
import pandas as pd

from ..markdown import Row, table
from .cells import Cell
from .scores_report import cost_of_keeping


def report(runs: pd.DataFrame, draws: list[tuple[Cell, int]]) -> str:
    facts = [(cell.name, seed, cell.budget, cell.bound is None, cell.population.loss) for cell, seed in draws]
    runs = runs.merge(pd.DataFrame(facts, columns=["cell", "seed", "budget", "demands_confirmed", "loss_name"]))
    runs = runs.assign(within=runs.within.eq(True), is_given=runs.ending.isin(["Registered", "Fitted"]))
    figures = {
        tool: _figures(own, runs[runs.tool == "release"]) | _speed(own, runs) for tool, own in runs.groupby("tool")
    }
    lines: list[Row] = [[name, *(own[name] for own in figures.values())] for name in next(iter(figures.values()))]
    cells: list[Row] = [
        [cell, *(_in_short(own[own.tool == tool]) for tool in figures)] for cell, own in runs.groupby("cell")
    ]
    sections = (
        "# Against whole populations",
        f"Seeds {', '.join(map(str, sorted(set(runs.seed))))}; CPU seconds on {' and '.join(set(runs.processor))}.",
        table(["", *figures], lines),
        cost_of_keeping(runs),
        "For each cell: models given, of runs; how many of those are truly fair; then the mean true loss and value of"
        " all the models found, and the mean seconds.",
        table(["Population, rows, limit, budget", *figures], cells),
    )
    return "\n\n".join(filter(None, sections)) + "\n"


def _figures(runs: pd.DataFrame, release: pd.DataFrame) -> dict[str, str]:
    long, usual = runs[runs.budget > Cell.budget], runs[~runs.demands_confirmed]
    searched = usual[usual.seconds.notna()]
    # A regression's loss has another unit, and an unfair model's is no achievement.
    both = runs[runs.within & (runs.loss_name != "MSE") & (runs.budget == Cell.budget)].merge(
        release[release.within], on=["cell", "seed"]
    )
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
        "Seconds spent of 30 (geometric mean)": _seconds(searched.seconds[searched.budget == Cell.budget]),
        "Seconds spent of 5 minutes, on 50,000 rows": f"{long.seconds.mean():.0f}" if len(long) else "",
        "Error in those runs": f"{long.loss.mean():.4f}" if len(long) else "",
        "Frontiers of 10 models or more; their seconds over the search's: in all, and the median run": _frontiers(runs),
    }


def _frontiers(runs: pd.DataFrame) -> str:
    if "frontier" not in runs or not len(runs := runs[runs.frontier.notna()]):
        return ""
    models, seconds = np.array([json.loads(each) for each in runs.frontier]).T
    costs = f"{seconds.sum() / runs.seconds.sum():.0%}, {np.median(seconds / runs.seconds):.0%}"
    return f"{_share(pd.Series(models >= 10))}; {costs}"


def _speed(own: pd.DataFrame, runs: pd.DataFrame) -> dict[str, str]:
    """From the models that a search passed through: each has its seconds, its true loss, and whether it is fair."""
    own = own[own.picks.notna() & (own.budget == Cell.budget)]
    own = own.assign(picks=[json.loads(each) for each in own.picks])
    firsts = pd.DataFrame([each[0] for each in own.picks], own.index, ["seconds", "loss", "within"])
    release = own.merge(runs[(runs.tool == "release") & runs.within], on=["cell", "seed"])
    sooner = pd.Series(
        [
            next((at for at, loss, within in picks if within and loss < theirs), Cell.budget)
            for picks, theirs in zip(release.picks_x, release.loss_y, strict=True)
        ]
    )
    peer = own[["cell", "seed"]].join(firsts).merge(runs[runs.tool == "OxonFair"], on=["cell", "seed"])
    fair = peer[peer.within_x.eq(True) & peer.within_y]
    return {
        "Seconds until fair and below the release's error; runs that never were, which count as 30": (
            f"{_seconds(sooner)}; {_share(sooner == Cell.budget)}" if len(sooner) else ""
        ),
        "Seconds to the first model; OxonFair's in the same runs; runs in which ours was sooner": (
            f"{_seconds(peer.seconds_x)}; {_seconds(peer.seconds_y)}; {_share(peer.seconds_x <= peer.seconds_y)}"
            if len(peer)
            else ""
        ),
        "That model: truly within the limits; its error less OxonFair's, where both are": (
            f"{_share(peer.within_x)}; {(fair.loss_x - fair.loss_y).mean():+.4f}" if len(peer) else ""
        ),
    }


def _seconds(seconds: pd.Series) -> str:
    return f"{np.exp(np.log(seconds.astype(float)).mean()):.2f}" if len(seconds) else ""


def _share(flags: pd.Series) -> str:
    return f"{flags.sum()} of {len(flags)} ({flags.mean():.0%})" if len(flags) else ""


def _in_short(runs: pd.DataFrame) -> str:
    counts = f"{runs.is_given.sum()}/{len(runs)}" if len(runs) else ""
    if runs.loss.isna().all():
        return counts
    fair, means = (runs.is_given & runs.within).sum(), runs[["loss", "value", "seconds"]].mean()
    return f"{counts}; {fair}; {means.loss:.3f}, {means.value:.3f}, {means.seconds:.1f} s"
