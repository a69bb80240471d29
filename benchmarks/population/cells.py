"""What is asked of each tool: a population, the size of its sample, and the limits."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .populations import POPULATIONS, Population

_KINDS = {
    "parity": ("DemographicParity", "maxDifference"),
    "odds": ("EqualizedOdds", "maxDifference"),
    "ratio": ("DemographicParity", "minRatio"),
    "loss": ("BoundedGroupLoss", "maxLoss"),
}
_STANDARD_ERRORS, _LOOSE_RATIO = 4, 0.5


@dataclass(frozen=True)
class Limit:
    kind: str
    bound: float
    attribute: str


@dataclass(frozen=True)
class Cell:
    table: str
    rows: int
    kind: str
    bound: float | None = 0.05
    """Without one, the job demands `Confirmed`, at a limit of four standard errors of the whole sample."""
    also: Limit | None = None
    budget: int = 30
    rate: float | None = None
    """The favourable rate. This and the next two are the spec's decision."""
    threshold: float | None = None
    range: tuple[float, float] | None = None
    tolerance: float | None = None
    """The job is to be the fairest within this. With 0 it is a default job, whose frontier is checked by other jobs."""

    @property
    def decision(self) -> dict[str, Any]:
        fields = {"favorableRate": self.rate, "threshold": self.threshold, "range": self.range and list(self.range)}
        return {name: value for name, value in fields.items() if value}

    @property
    def is_loose(self) -> bool:
        """Whether it has a decision, at which the plain model is well within the limit."""
        return bool(self.rate) and self.bound == _LOOSE_RATIO

    @property
    def name(self) -> str:
        also = f" and {self.also.kind} {self.also.bound} by {self.also.attribute}" if self.also else ""
        decision = "".join(f" {name} {value}" for name, value in self.decision.items())
        decision += "" if self.tolerance is None else f" fairest {self.tolerance}" if self.tolerance else " frontier"
        return f"{self.table} {self.rows} {self.kind} {self.bound or 'confirmed'}{also}{decision} {self.budget}s"

    @property
    def population(self) -> Population:
        return POPULATIONS[self.table]

    def limits(self, sample: pd.DataFrame) -> list[Limit]:
        own, bound = self.population, self.bound
        if bound is None:
            rate = own.selection_rate or (sample[own.target] == own.positive).mean()
            variance = rate * (1 - rate) * (1 / sample[own.attribute].value_counts()).sum()
            bound = round(_STANDARD_ERRORS * float(np.sqrt(variance)), 4)
        return [Limit(self.kind, bound, own.attribute), *filter(None, [self.also])]

    def spec(self, limits: list[Limit], seed: int) -> dict[str, Any]:
        """Default settings, on one worker."""
        own = self.population
        data = {"target": own.target, "positiveLabel": own.positive, "favorableLabel": own.favorable}
        constraints = [
            {"attributes": [each.attribute], "metric": _KINDS[each.kind][0], _KINDS[each.kind][1]: each.bound}
            for each in limits
        ]
        fairness = {"objective": "Fairest", "maxLossIncrease": self.tolerance} if self.tolerance else {}
        return {
            "task": own.task,
            "data": {name: value for name, value in (data | {"idColumn": own.person}).items() if value is not None},
            "fairness": {"constraints": constraints}
            | fairness
            | ({} if self.bound else {"minimumVerdict": "Confirmed"}),
            "search": {"budget": f"{self.budget}s", "parallelism": 1, "seed": seed},
        } | ({"decision": self.decision} if self.decision else {})


_PUBLIC, _LARGE = ("adult", "bank", "income", "employment", "hmda"), ("income", "employment", "hmda")
_SIZES = [(table, rows) for table in _PUBLIC for rows in (2000, 6000)] + [(table, 50_000) for table in _LARGE]
CELLS = [
    *(Cell(table, rows, kind) for table, rows in _SIZES for kind in ("parity", "odds")),
    *(Cell(table, 6000, "ratio", 0.8) for table in ("adult", "income", "hmda")),
    Cell("hmda", 50_000, "ratio", 0.8),
    Cell("income by race", 6000, "parity", 0.15),
    Cell("income by race", 50_000, "parity"),
    Cell("income by race", 50_000, "parity", also=Limit("parity", 0.05, "SEX")),
    Cell("adult", 6000, "parity", 0.1, also=Limit("odds", 0.2, "sex")),
    Cell("heavy tails", 6000, "loss", 4.5),
    Cell("classes", 6000, "parity", 0.1),
    Cell("visits", 6000, "parity", 0.1),
    *(Cell(table, 6000, "parity", None) for table in _PUBLIC),
]
LONG_CELLS = [replace(Cell(table, 50_000, "parity"), budget=300) for table in _LARGE]
"""With the default budget, to show how much of it is spent."""
TUNING_CELLS = [
    *(Cell(table, 6000, kind) for table in ("adult", "income") for kind in ("parity", "odds")),
    Cell("employment", 2000, "parity"),
    Cell("bank", 6000, "parity", None),
    Cell("hmda", 6000, "ratio", 0.8),
    Cell("income", 50_000, "parity"),
    Cell("income by race", 6000, "parity", 0.15),
    Cell("visits", 6000, "parity", 0.1),
]
SCORE_CELLS = [
    *(Cell("hmda", 30_000, "ratio", ratio, rate=0.7) for ratio in (_LOOSE_RATIO, 0.7, 0.8)),
    *(Cell("hmda", 30_000, "ratio", ratio, rate=0.8, range=(0.7, 0.9)) for ratio in (0.7, 0.8)),
    Cell("hmda", 30_000, "ratio", 0.8, threshold=0.2),
    *(Cell("income", 30_000, "ratio", ratio, rate=0.4) for ratio in (_LOOSE_RATIO, 0.8, 0.9)),
    Cell("income", 30_000, "ratio", 0.8, rate=0.4, range=(0.3, 0.5)),
    Cell("income", 30_000, "parity", rate=0.4, range=(0.2, 0.8)),
    Cell("income", 30_000, "ratio", 0.8, threshold=0.6),
]
FRONTIER_CELLS = [
    *(Cell("hmda", 30_000, "ratio", _LOOSE_RATIO, rate=0.7, tolerance=share) for share in (0.02, 0.05)),
    Cell("income", 30_000, "ratio", _LOOSE_RATIO, rate=0.4, tolerance=0.02),
    Cell("income", 6000, "ratio", _LOOSE_RATIO, rate=0.4, tolerance=0.03),
    Cell("hmda", 30_000, "parity", 0.35, tolerance=0.1),
    Cell("adult", 6000, "parity", 0.25, tolerance=0.1),
    Cell("hmda", 30_000, "ratio", 0.7, rate=0.7, tolerance=0),
    Cell("income", 6000, "ratio", 0.8, rate=0.4, tolerance=0),
    *(Cell(table, 6000, "parity", 0.1, tolerance=0) for table in ("adult", "income")),
]
SUITES = {
    "frontier-tuning": [(cell, seed) for seed in (0, 1) for cell in FRONTIER_CELLS],
    "frontier": [(cell, seed) for seed in (100, 101, 102) for cell in FRONTIER_CELLS],
    "scores-tuning": [(cell, seed) for seed in (0, 1) for cell in SCORE_CELLS],
    "scores": [(cell, seed) for seed in (100, 101, 102, 103) for cell in SCORE_CELLS],
    "tuning": [(cell, seed) for seed in (0, 1) for cell in TUNING_CELLS],
    "report": [(cell, seed) for seed in (100, 101, 102) for cell in CELLS] + [(cell, 100) for cell in LONG_CELLS],
}
"""Never tune on seeds of 100 and over."""
