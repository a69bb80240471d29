"""The tables that stand for populations: five public ones, and three made up for what those lack."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_MADE_UP_ROWS = 200_000


@dataclass(frozen=True)
class Population:
    read: Callable[[Path], pd.DataFrame]
    target: str
    attribute: str
    positive: Any = None
    favorable: Any = None
    task: str = "BinaryClassification"
    loss: str = "Error"
    """The one that `loss: Auto` gives. Every tool is judged by it."""
    person: str | None = None
    selection_rate: float | None = None
    """About the share that a plain model selects, where the loss makes that unlike the label's share."""

    def draw(self, folder: Path, rows: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Returns a sample of whole people, with about that many rows, and everyone else."""
        table = self.read(folder)
        people = pd.factorize(table[self.person])[0] if self.person else np.arange(len(table))
        count = people.max() + 1
        is_drawn = np.random.default_rng(seed).permutation(count)[people] < round(rows * count / len(table))
        return table[is_drawn].reset_index(drop=True), table[~is_drawn].reset_index(drop=True)


def _public(name: str, without: str = "", only: str | None = None) -> Callable[[Path], pd.DataFrame]:
    def read(folder: Path) -> pd.DataFrame:
        table = pd.read_parquet(folder / f"{name}.parquet").drop(columns=without.split())
        return table.query(only) if only else table

    return read


def _people(count: int) -> tuple[np.random.Generator, pd.DataFrame, np.ndarray]:
    """`proxy` says something of the group; `x2` and `x3` are noise."""
    random = np.random.default_rng(0)
    is_minority = random.random(count) < 0.3
    table = pd.DataFrame(random.normal(size=(count, 5)), columns=["x0", "x1", "x2", "x3", "proxy"])
    table["proxy"] += 1.5 * is_minority
    return random, table.assign(group=np.where(is_minority, "b", "a")), is_minority


def _heavy_tails(_: Path) -> pd.DataFrame:
    """`x0` works the other way in the minority, so the most accurate model serves it worse."""
    random, table, is_minority = _people(_MADE_UP_ROWS)
    return table.assign(y=table.x0 * np.where(is_minority, -1.5, 1.5) + table.x1 + random.standard_t(5, len(table)))


def _classes(_: Path) -> pd.DataFrame:
    random, table, is_minority = _people(_MADE_UP_ROWS)
    logits = np.column_stack([2 * table.x0 - is_minority, 1.5 * np.abs(table.x1) - 1, is_minority - 2 * table.x0])
    return table.assign(y=np.array(["high", "middle", "low"])[(logits + random.gumbel(size=logits.shape)).argmax(1)])


def _visits(_: Path) -> pd.DataFrame:
    """A person's rows share all features but `x1`, and a leaning that no feature shows."""
    random, people, is_minority = _people(_MADE_UP_ROWS // 3)
    leaning = random.normal(size=len(people)) - is_minority
    person = np.repeat(people.index, random.integers(1, 6, len(people)))
    table = people.loc[person].reset_index(names="person").assign(x1=random.normal(size=len(person)))
    return table.assign(y=1 * (1.5 * table.x0 + table.x1 + leaning[person] + random.logistic(size=len(table)) > 0))


_FOUR_RACES = "RAC1P in ('White', 'Black', 'Asian', 'Other')"
POPULATIONS = {
    "adult": Population(_public("adult", "fnlwgt"), "income", "sex", ">50K", ">50K"),
    "bank": Population(
        _public("bank", "age"), "y", "age_group", "yes", "yes", loss="BalancedError", selection_rate=0.23
    ),
    "income": Population(_public("acs_income"), "income_over_50k", "SEX", 1, 1),
    "income by race": Population(_public("acs_income", only=_FOUR_RACES), "income_over_50k", "RAC1P", 1, 1),
    "employment": Population(
        _public("acs_employment_ma", "id year prediction predicted_probability"), "employed", "SEX", 1, 1
    ),
    "hmda": Population(
        _public("hmda", "row_id ethnicity sex age_group", "race in ('White', 'Black')"),
        target="high_priced",
        attribute="race",
        positive=1,
        favorable=0,
        loss="BalancedError",
        selection_rate=0.38,
    ),
    "heavy tails": Population(_heavy_tails, "y", "group", task="Regression", loss="MSE"),
    "classes": Population(_classes, "y", "group", task="MulticlassClassification"),
    "visits": Population(_visits, "y", "group", 1, 1, person="person"),
}
