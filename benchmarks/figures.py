"""The counterparts of the paper's Figures 1 to 4. All losses are errors on the validation rows."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .cache import Record
from .grid import STRATEGIES
from .records import best_loss, by_strategy, constrained, fair_loss, grouped, mitigations, strategy_of, trials_of

_COLOURS = {name: f"C{index}" for index, name in enumerate(STRATEGIES)}
_ACTIVITIES = {
    "searchSeconds": ("search", "0.75"),
    "effectiveMitigationSeconds": ("effective mitigation", "tab:green"),
    "wastedMitigationSeconds": ("wasted mitigation", "tab:red"),
}


def draw_all(records: list[Record], folder: Path) -> None:
    panels = grouped(records, lambda r: "{table}, {learners}, {budget} s".format(**r["case"]))
    panels = {title: runs for title, runs in sorted(panels.items()) if constrained(runs)}
    _draw(folder / "figure-1.png", panels, [_loss_and_gap, _cost_ratios])
    for number, learners in ((2, "xgboost"), (3, "several")):
        chosen = [record for record in constrained(records) if record["case"]["learners"] == learners]
        cells = grouped(chosen, lambda r: "{table}, {metric} {limit}, {learners}, {budget} s".format(**r["case"]))
        _draw(folder / f"figure-{number}.png", dict(sorted(cells.items())), [_fair_loss_shares])
    _draw(folder / "figure-4.png", panels, [_fair_loss_over_time, _spend, _loss_over_time])


def _draw(path: Path, panels: dict[str, list[Record]], plots: list[Callable[[Any, list[Record]], None]]) -> None:
    path.unlink(missing_ok=True)
    if not panels:
        return
    columns = len(plots) if len(plots) > 1 else min(2, len(panels))
    rows = -(-len(panels) * len(plots) // columns)
    figure = Figure(figsize=(5 * columns, 3.4 * rows), layout="constrained")
    for index, (title, plot) in enumerate((title, plot) for title in panels for plot in plots):
        axes = figure.add_subplot(rows, columns, index + 1, title=title)
        plot(axes, panels[title])
        if index < len(plots) and axes.get_legend_handles_labels()[0]:
            axes.legend(fontsize="small")
    figure.savefig(path, dpi=90)


def _loss_and_gap(axes: Any, records: list[Record]) -> None:
    # Gaps of different metrics do not share an axis.
    records = [record for record in records if record["case"]["metric"] == records[0]["case"]["metric"]]
    plain = pd.concat(trials[trials.mitigated == 0] for trials in map(trials_of, records))
    pairs = mitigations(records)
    axes.scatter(plain.loss, plain.gap, marker="x", s=10, color="0.7", linewidths=0.6, label="no mitigation")
    axes.scatter(pairs.loss_before, pairs.gap_before, s=10, color="tab:blue", label="before mitigation")
    axes.scatter(pairs.loss, pairs.gap, s=10, color="tab:orange", label="after mitigation")
    for limit in {record["case"]["limit"] for record in constrained(records)}:
        axes.axhline(limit, color="black", linewidth=0.6)
    right = 1.03 * max(record["constantLoss"] for record in records)
    axes.set(xlabel="loss", ylabel=f"gap ({records[0]['case']['metric']})", xlim=(0.97 * plain.loss.min(), right))


def _cost_ratios(axes: Any, records: list[Record]) -> None:
    axes.hist(mitigations(records).cost_ratio, bins=20)
    axes.set(xlabel="cost of a mitigation, in plain fits", ylabel="mitigations")


def _fair_loss_shares(axes: Any, records: list[Record]) -> None:
    for name, runs in by_strategy(records).items():
        axes.ecdf([fair_loss(run) for run in runs], label=name, color=_COLOURS[name])
    axes.set(xlabel="fair loss", ylabel="share of runs at or below it", ylim=(0, 1.03))


def _over_time(axes: Any, records: list[Record], loss_at: Callable[[Record, float], float], label: str) -> None:
    times = np.geomspace(1, records[0]["case"]["budget"], 50)
    for name, runs in by_strategy(records).items():
        means = [np.mean([loss_at(run, time) for run in runs]) for time in times]
        axes.plot(times, means, label=name, color=_COLOURS[name], drawstyle="steps-post")
    axes.set(xlabel="CPU seconds", ylabel=label, xscale="log")


def _fair_loss_over_time(axes: Any, records: list[Record]) -> None:
    _over_time(axes, constrained(records), fair_loss, "mean fair loss")


def _loss_over_time(axes: Any, records: list[Record]) -> None:
    _over_time(axes, [r for r in records if strategy_of(r) != "Never"], best_loss, "mean best loss, fair or not")


def _spend(axes: Any, records: list[Record]) -> None:
    groups = by_strategy(constrained(records))
    bottom = np.zeros(len(groups))
    for field, (label, colour) in _ACTIVITIES.items():
        seconds = [np.mean([run["spend"][field] for run in runs]) for runs in groups.values()]
        axes.bar(list(groups), seconds, bottom=bottom, label=label, color=colour)
        bottom += seconds
    axes.set(ylabel="mean CPU seconds", ylim=(0, 1.4 * bottom.max()))
    axes.tick_params(axis="x", labelsize="small", labelrotation=15)
