"""Judges a run's frontier on the population: what `Fairest` picks, and whether a job can beat one of its models."""

import json
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from ..markdown import Row, table
from .cells import Cell
from .fits import ours
from .truth import judge

_ROWS = 40_000


def frontier_attempt(cell: Cell, sample: pd.DataFrame, rest: pd.DataFrame, seed: int) -> dict[str, Any]:
    from fairautoml_trainer import pipeline

    (limit,), rest = cell.limits(sample), rest.sample(min(len(rest), _ROWS), random_state=0)
    audit_search, seen = vars(pipeline)["audit_search"], []

    def audit_and_note(*given: Any) -> Any:
        seen.append((given[2], given[4], (result := audit_search(*given)).card.frontier))
        return result

    def truth(predict: Any) -> tuple[float, float]:
        """The loss and the gap."""
        found = judge(cell.population, [limit], rest, predict(rest))
        if cell.decision:
            chances, is_positive = (
                predict(rest, {"probability": True}),
                rest[cell.population.target] == cell.population.positive,
            )
            found["loss"] = -np.log(np.where(is_positive, chances, 1 - chances)).mean()
        return found["loss"], 1 - found["value"] if limit.kind == "ratio" else found["value"]

    with patch.object(pipeline, "audit_search", audit_and_note):
        fit = ours(cell, [limit], sample, seed)
    record = {"ending": fit.ending, "verdict": fit.verdict, "seconds": fit.seconds and round(fit.seconds, 2)}
    if not fit.predict:
        return record
    (sets, choice, points), figures = seen[0], dict[str, Any]()
    models = [sets.model(each.predictor).predict for each in choice.frontier]
    if cell.tolerance:
        true = [truth(each) for each in models]
        (base, gap), own = (true[choice.frontier.index(each)] for each in (choice.unconstrained, choice.pick))
        best = min(each_gap for loss, each_gap in true if loss <= base * (1 + cell.tolerance))
        figures = {"increase": own[0] / base - 1, "fall": gap - own[1], "best_fall": gap - best}
    else:  # a job aims inside its limit, so it is given the unfair end of the model's interval
        for place in (len(models) // 3, 2 * len(models) // 3, len(models) - 2):
            point = points[place]
            bound = round(point.lower if limit.kind == "ratio" else point.upper, 4)
            if (job := ours(cell, [replace(limit, bound=bound)], sample, seed)).ending == "Registered":
                extra = np.subtract(truth(models[place]), truth(job.predict))
                noise = point.extra_loss.upper - point.extra_loss.value
                figures.setdefault("rechecks", []).append([*extra.round(5), round(noise, 5)])
    return record | {"frontier": json.dumps(figures)}


def frontier_report(runs: pd.DataFrame, draws: list[tuple[Cell, int]]) -> str:
    runs = runs.merge(
        pd.DataFrame([(c.name, seed, c.tolerance) for c, seed in draws], columns=["cell", "seed", "limit"])
    )
    found = runs[runs.frontier.notna()]
    found = found.join(pd.DataFrame([json.loads(each) for each in found.frontier], found.index))
    fairest, rechecked = found[found.limit > 0], found[found.limit == 0]
    lines: list[Row] = [
        [name, f"{(own.increase <= own.limit).sum()} of {len(own)}", f"{own.increase.mean():.2%}", *_falls(own)]
        for name, own in [*fairest.groupby("cell"), ("All", fairest)]
        if len(own)
    ]
    others: list[Row] = [
        [name, *_beaten(own)] for name, own in [*rechecked.groupby("cell"), ("All", rechecked)] if len(own)
    ]
    sections = (
        "# Frontiers against whole populations",
        f"Seeds {', '.join(map(str, sorted(set(runs.seed))))}. {len(found)} of {len(runs)} runs gave a model.",
        table(
            ["`Fairest`", "Within the tolerance", "Loss increase", "Gap's fall", "Of the best frontier model's"], lines
        ),
        table(
            ["Frontier models, against a job at their limit", "Beaten on both counts", "Beyond noise", "Worst"], others
        ),
    )
    return "\n\n".join(sections) + "\n"


def _falls(runs: pd.DataFrame) -> list[str]:
    """The share is the mean of each run's."""
    shares = (runs.fall / runs.best_fall).where(runs.best_fall > 0, 1)
    return [f"{runs.fall.mean():.3f}", f"{shares.mean():.0%}"]


def _beaten(runs: pd.DataFrame) -> list[str]:
    """Noise is the half width of the interval that the card gives the model's extra loss."""
    loss, gap, noise = np.array([each for own in runs.rechecks.dropna() for each in own]).T
    is_beaten = (loss > 0) & (gap > 0)
    worst = loss[is_beaten].max(initial=0)
    return [f"{is_beaten.sum()} of {len(loss)}", f"{(is_beaten & (loss > noise)).sum()}", f"{worst:.4f} more loss"]
