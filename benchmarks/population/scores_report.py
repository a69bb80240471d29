"""The figures of the cells that have a decision, and what `otherDirections: Keep` costs in the others."""

import json
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from ..markdown import Row, table
from .cells import Cell

FREE = "ours, Free"
Curves = dict[tuple[object, ...], np.ndarray]
"""By tool, table, rate and seed: a line of ratio, bad rate and AUC for each of the tool's scores."""


def scores_report(runs: pd.DataFrame, draws: list[tuple[Cell, int]]) -> str:
    facts = [(cell.name, seed, cell.table, cell.rate, cell.is_loose, bool(cell.range)) for cell, seed in draws]
    runs = runs.merge(pd.DataFrame(facts, columns=["cell", "seed", "table", "asked", "is_loose", "has_range"]))
    rivals = {key: np.array(json.loads(own.merits.iloc[0])) for key, own in _by_rival(runs)}
    own = runs[runs.tool.isin(["ours", FREE])].assign(within=lambda each: each.within.eq(True))
    figures = {tool: dict(_figures(each, rivals)) for tool, each in own.groupby("tool")}
    lines: list[Row] = [[name, *(each.get(name, "") for each in figures.values())] for name in figures.get("ours", ())]
    cells: list[Row] = [
        [cell, *(_in_short(each[each.tool == tool]) for tool in figures)] for cell, each in own.groupby("cell")
    ]
    sections = (
        "# Scores against whole populations",
        f"Seeds {', '.join(map(str, sorted(set(runs.seed))))}; CPU seconds on {' and '.join(set(runs.processor))}.",
        table(["", *figures], lines),
        "For each cell: models registered, of runs; how many of those are truly fair; then their mean true value, AUC"
        " and bad rate of the approved, and the mean seconds.",
        table(["Population, rows, limit, decision, budget", *figures], cells),
    )
    return "\n\n".join(sections) + "\n"


def _by_rival(runs: pd.DataFrame) -> "pd.api.typing.DataFrameGroupBy":
    return runs[runs.merits.notna()].groupby(["tool", "table", "asked", "seed"])


def _figures(runs: pd.DataFrame, rivals: Curves) -> Iterator[tuple[str, str]]:
    given = runs[runs.ending == "Registered"]
    yield "Registered, of all runs", f"{len(given)} of {len(runs)}"
    yield "Of those, truly within the limit, at the cut-off and across any range", _count(given.within)
    yield "Of the `Confirmed`", _count(given.within[given.verdict == "Confirmed"])
    misses = (given.rate - given.asked).abs().dropna() * 100
    yield "Points from the favourable rate: mean; worst", f"{misses.mean():.2f}; {misses.max():.2f}"
    yield "Within 1 point", _count(misses <= 1)
    yield "Calibration error: mean; worst", f"{given.calibration.mean():.4f}; {given.calibration.max():.4f}"
    for name, own in given.groupby("table"):
        plain = [(run.auc, _curve(rivals, "tuned XGBoost", run)) for run in own[own.is_loose].itertuples()]
        if gains := [auc - curve[0, 2] for auc, curve in plain if len(curve)]:
            yield f"{name}: AUC less a tuned XGBoost's, with no binding limit: mean; worst", _spread(gains, min)
        for rival in ("penalty", "release's score"):
            alike = own[~own.is_loose & ~own.has_range].itertuples()  # the rivals answer for one cut-off only
            extra = pd.Series([_beyond(run, _curve(rivals, rival, run)) for run in alike])
            if len(extra := extra.dropna()):
                title = f"{name}: bad rate less the {rival}'s at an equal rate and ratio: mean; worst; runs below"
                yield title, f"{_spread(list(extra), max)}; {_count(extra < 0)}"


def _curve(rivals: Curves, tool: str, run: pd.Series) -> np.ndarray:
    return rivals.get((tool, run.table, run.asked, run.seed), np.empty((0, 3)))


def _beyond(run: pd.Series, curve: np.ndarray) -> float:
    """Against the rival's scores that none of its others beats on both counts, where they span this ratio."""
    best = sorted((ratio, bad) for ratio, bad, _ in curve if not ((curve[:, 0] > ratio) & (curve[:, 1] < bad)).any())
    return (
        run.bad_rate - np.interp(run.ratio, np.array(best)[:, 0], np.array(best)[:, 1], right=np.nan)
        if best
        else np.nan
    )


def cost_of_keeping(runs: pd.DataFrame) -> str:
    both = runs[runs.tool == "ours"].merge(runs[runs.tool == FREE], on=["cell", "seed"])
    free = both[(both.ending_y == "Registered") & (both.loss_name_x != "MSE")]
    kept = free[free.ending_x == "Registered"]
    if not len(kept):
        return ""
    extra = (kept.loss_x - kept.loss_y).groupby(kept.cell).mean()
    lost = (free.ending_x != "Registered").groupby(free.cell).agg(["sum", "size"]).query("sum > 0")
    names = "; ".join(f"{cell} ({own['sum']} of {own['size']})" for cell, own in lost.iterrows()) or "none"
    return (
        f"Where both register, `Keep` adds {extra.mean():+.4f} to the error (the mean of {len(extra)} cells), and at"
        f" worst {extra.max():+.4f}. Runs that register only under `Free`: {names}."
    )


def _spread(values: list[float], worst: Callable[[list[float]], float]) -> str:
    return f"{np.mean(values):+.4f}; {worst(values):+.4f}"


def _count(flags: pd.Series) -> str:
    return f"{flags.sum()} of {len(flags)}"


def _in_short(runs: pd.DataFrame) -> str:
    given = runs[runs.ending == "Registered"]
    counts, means = f"{len(given)}/{len(runs)}", given[["value", "auc", "bad_rate", "seconds"]].mean()
    figures = f"{means.value:.3f}, {means.auc:.3f}, {means.bad_rate:.4f}, {means.seconds:.1f} s"
    return f"{counts}; {given.within.sum()}; {figures}" if len(given) else counts
