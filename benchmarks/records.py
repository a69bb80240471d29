"""Reads figures off stored runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

import pandas as pd

from .cache import Record
from .grid import STRATEGIES

Key = TypeVar("Key")
Cell = tuple[str, str, str, float, int]
"""Learners, table, metric, limit and budget: the runs that are compared with one another."""


def cell_of(record: Record) -> Cell:
    case = record["case"]
    return case["learners"], case["table"], case["metric"], case["limit"], case["budget"]


def strategy_of(record: Record) -> str:
    return record["case"]["strategy"]


def constrained(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if strategy_of(record) != "Unconstrained"]


def grouped(records: Iterable[Record], key: Callable[[Record], Key]) -> dict[Key, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return dict(groups)


def by_strategy(records: Iterable[Record]) -> dict[str, list[Record]]:
    groups = grouped(records, strategy_of)
    return {name: groups[name] for name in STRATEGIES if name in groups}


def fair_loss(record: Record, at: float = float("inf")) -> float:
    """On the validation rows. With no useful fair model it is the constant model's, as in the paper."""
    return min((loss for time, loss in record["fairLoss"] if time <= at), default=record["constantLoss"])


def trials_of(record: Record) -> pd.DataFrame:
    return pd.DataFrame(record["trials"]).astype({"loss": float, "gap": float})


def best_loss(record: Record, at: float = float("inf")) -> float:
    """The best validation loss of any trial, fair or not."""
    trials = trials_of(record)
    return min([record["constantLoss"], *trials.loss[trials.endedAt <= at].dropna()])


def mitigations(records: Iterable[Record]) -> pd.DataFrame:
    """Each finished mitigation that followed a plain trial, with that trial's figures as `*_before`."""
    pairs = []
    for trials in map(trials_of, records):
        after = trials[(trials.source >= 0) & trials.loss.notna()]
        pairs.append(after.join(trials.add_suffix("_before"), on="source"))
    joined = pd.concat(pairs, ignore_index=True)
    return joined.assign(cost_ratio=joined.seconds / joined.seconds_before)
