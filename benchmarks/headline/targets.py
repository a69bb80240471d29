"""Holds the runs against each target, as sections of a Markdown page."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np

from fairautoml_trainer.fairness.power import unfairness_without_a_gap, without_a_gap
from fairautoml_trainer.search.planning.pilot import fit_pilot

from ..cache import Record, prepared_for, processor
from ..grid import Case
from ..markdown import table
from ..records import grouped
from .peers import TOOLS

TITLE = "<!-- Written by `make bench-headline`; do not edit. -->\n# Headline report"
Cell = tuple[str, str, float]
Pair = tuple[Record, Record]
_CELL = ["Table", "Metric", "Limit"]
_CLOSE_ENOUGH = 0.002
_A_MISS_SECONDS = 120


def setting(seeds: list[int], more_seeds: list[int], baseline_as_stored: bool) -> str:
    unchecked = " The baseline's runs were taken as stored, and may come from earlier code." * baseline_as_stored
    return f"On {processor()}, with seeds {seeds} in every cell and {more_seeds} in the measurable ones.{unchecked}"


def cost(measured: Iterable[tuple[str, str, int, float, float]]) -> list[str]:
    rows = [[*what, f"{plain:.3f}", f"{fair:.3f}", f"{fair / plain:.2f}"] for *what, plain, fair in measured]
    header = ["Learner", "Metric", "Rounds", "Plain s", "Lagrangian s", "In plain fits"]
    return ["## Cost of one mitigation, on Adult", table(header, rows)]


def speed(ours: list[Record], first_trials: list[Record], baseline: list[Record]) -> list[str]:
    pairs = _paired(ours, baseline)

    def row(name: Sequence[object], own: list[Pair]) -> list[object]:
        arrivals = [_arrival(one, other["fairLoss"][-1][1]) for one, other in own]
        mine = geometric_mean(_A_MISS_SECONDS if time is None else time for time in arrivals)
        theirs, misses = geometric_mean(other["fairLoss"][-1][0] for _, other in own), arrivals.count(None)
        near = geometric_mean(_arrival(other, other["fairLoss"][-1][1]) or 0 for _, other in own)
        speeds = f"{theirs:.1f}", f"{near:.1f}", f"{mine:.2f}", f"{theirs / mine:.0f}", f"{near / mine:.0f}"
        return [
            *name,
            len(own),
            misses,
            *speeds,
            _error_above(own),
            _error_above(_paired(first_trials, [b for _, b in own])),
        ]

    rows = [row(cell, own) for cell, own in sorted(_by_cell(pairs).items())]
    apart = [one for one, _ in _paired(ours, baseline, audited=False)]
    header = ["Runs", "Misses", "Baseline s, last", "Baseline s, near", "Ours s", "Sooner, last", "Sooner, near"]
    return [
        "## Time to the baseline's fair loss, both with no margin",
        f"Geometric means of CPU seconds. Ours is the time to come within {_CLOSE_ENOUGH} of the baseline's last fair"
        " validation loss, and a miss counts as the whole budget. The baseline has two: to reach that loss (last),"
        " and to come as near to it as we must (near). Audit errors are of our last pick, and of our first trial.",
        table(
            [*_CELL, *header, "Audit error above", "The same, first trial"],
            [*rows, row(["**All**", "", ""], pairs)] if pairs else [],
        ),
        f"Counted apart: in {len(apart)} runs the baseline found no useful fair model; we found one in"
        f" {sum(bool(run['audit']) for run in apart)} of them. {_useful(ours)}"
        f" On the audit rows, {sum(map(_passed, ours))} of ours and {sum(map(_passed, baseline))} of the baseline's"
        " were within the limit.",
    ]


def default(ours: list[Record], baseline: list[Record], measurable: list[Cell], data: Path) -> list[str]:
    chance = {id(run): _chance_without_a_gap(Case(**run["case"]), data) for run in ours}

    def row(name: Sequence[object], own: list[Record]) -> list[object]:
        theirs = [other for _, other in _paired(own, baseline) + _paired(own, baseline, audited=False)]
        errors = [run["audit"]["error"] for run in own if run["audit"]]
        passed = f"{sum(map(_passed, own))} of {len(own)}", f"{fmean(chance[id(run)] for run in own):.0%}"
        first = geometric_mean(run["fairLoss"][0][0] if run["fairLoss"] else run["seconds"] for run in own)
        against = f"{sum(map(_passed, theirs))} of {len(theirs)}", _error_above(_paired(own, baseline))
        return [*name, *passed, f"{fmean(errors):.4f}" if errors else "", f"{first:.1f}", *against]

    header = [
        *_CELL,
        "Pass",
        "With no true gap",
        "Audit error",
        "First fair s",
        "Baseline passes",
        "Error above baseline",
    ]
    sections = ["## The default search, at 30 s", f"Errors are compared where both have a model. {_useful(ours)}"]
    if ratios := [r["trials"]["seconds"][0] / r["trials"]["seconds"][1] for r in ours if _cell(r)[0] == "adult"]:
        sections.append(
            f"On Adult the first mitigation took {geometric_mean(ratios):.2f} times as long as the plain trial of the"
            f" same configuration, and at most {max(ratios):.2f} times. Both stop early; the first bins the rows."
        )
    for title, is_measurable in (("Limits of at least 3 standard errors", True), ("Finer limits", False)):
        if runs := [run for run in ours if (_cell(run) in measurable) == is_measurable]:
            rows = [row(cell, own) for cell, own in sorted(grouped(runs, _cell).items())]
            sections += [f"### {title}", table(header, [*rows, row(["**All**", "", ""], runs)])]
    return sections


def peers(ours: list[Record], theirs: list[Record]) -> list[str]:
    tools = {"Ours": ours} | {
        name: [r for r in theirs if r["case"]["strategy"] == tool] for tool, name in TOOLS.items()
    }

    def summary(name: str, runs: list[Record]) -> list[object]:
        both = [(one, other) for one, other in _paired(ours, runs) if _passed(one) and _passed(other)]
        against = ["", ""] if runs is ours else [len(both), _error_above(both)]
        return [name, f"{sum(map(_passed, runs))} of {len(runs)}", f"{fmean(r['seconds'] for r in runs):.1f}", *against]

    def in_cell(runs: list[Record]) -> str:
        audits = [run["audit"] for run in runs if run["audit"]]
        error, gap = (np.mean([audit[field] for audit in audits]) for field in ("error", "gap"))
        return f"{sum(map(_passed, runs))}, {error:.4f}, {gap:.3f}"

    cells = sorted(grouped(ours, _cell))
    return [
        "## Against other tools",
        table(
            ["Tool", "Within the limit", "CPU s", "Runs with both within", "Our error above theirs, in those"],
            [summary(*each) for each in tools.items()],
        ),
        "For each cell: the runs within the limit, the mean audit error and the mean audit gap.",
        table([*_CELL, *tools], [[*c, *(in_cell(grouped(runs, _cell)[c]) for runs in tools.values())] for c in cells]),
    ]


def _by_cell(pairs: list[Pair]) -> dict[Cell, list[Pair]]:
    return {cell: [pair for pair in pairs if _cell(pair[0]) == cell] for cell in {_cell(one) for one, _ in pairs}}


def _cell(run: Record) -> Cell:
    return run["case"]["table"], run["case"]["metric"], run["case"]["limit"]


def _paired(ours: list[Record], theirs: list[Record], audited: bool = True) -> list[Pair]:
    """Runs on the same rows, where theirs has a model, or else has none."""
    by_split = {(_cell(run), run["case"]["seed"]): run for run in theirs if bool(run["audit"]) == audited}
    return [(run, other) for run in ours if (other := by_split.get((_cell(run), run["case"]["seed"])))]


def _arrival(run: Record, their_last: float) -> float | None:
    return next((time for time, loss in run["fairLoss"] if loss <= their_last + _CLOSE_ENOUGH), None)


def _passed(run: Record) -> bool:
    return _is_useful(run) and run["audit"]["gap"] <= run["case"]["limit"]


def _is_useful(run: Record) -> bool:
    audit = run["audit"]
    return bool(audit) and audit["error"] < audit.get("constantError", run.get("constantLoss"))


def _error_above(pairs: list[Pair]) -> str:
    above = [one["audit"]["error"] - other["audit"]["error"] for one, other in pairs if one["audit"]]
    return f"{fmean(above):+.4f}" if above else ""


def _useful(runs: list[Record]) -> str:
    useless = sum(not _is_useful(run) for run in runs)
    return f"Of our {len(runs)} runs, {useless} ended with no useful model."


def _chance_without_a_gap(case: Case, data: Path) -> float:
    problem = prepared_for(case, data / f"{case.table}.parquet").problem
    decisions = fit_pilot(problem).predict(problem.validation.rows)
    (constraint,), (expected,) = (
        problem.constraints,
        without_a_gap(problem.constraints, problem.validation, decisions, 1),
    )
    return float(np.mean(unfairness_without_a_gap(constraint, expected, False, len(expected)) <= case.limit))
