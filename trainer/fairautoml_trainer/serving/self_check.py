"""A model's answers on made-up rows, which it must give again wherever it is loaded.

XGBoost before 3.1, for one, loads a later model without an error and starts every score from another base.
"""

from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import numpy as np
import pandas as pd

from .groups import GroupReader
from .schema import Column
from .storage import parts

_ROWS = 48
# Processors differ in the last bits of a 32-bit sum.
_TOLERANCE = 1e-5


@dataclass
class SelfCheck:
    rows: dict[str, list[Any]]
    scores: list[Any]
    requirements: list[str]

    @classmethod
    def of(cls, model: Any) -> "SelfCheck":
        rows = model.made_up_rows(_ROWS)
        return cls(rows, _scores(model, rows).tolist(), requirements(model))

    def verify(self, model: Any) -> None:
        found, expected = _scores(model, self.rows), np.array(self.scores)
        slack = _TOLERANCE * np.nanmedian(np.abs(expected))
        if found.shape != expected.shape or not np.allclose(found, expected, _TOLERANCE, slack, equal_nan=True):
            raise RuntimeError(
                "This model answers differently here than where it was audited, so it does not load; install"
                f" {', '.join(self.requirements)}."
            )


def requirements(model: Any) -> list[str]:
    """The libraries that its answers depend on, as installed here."""
    names = {"numpy", "pandas"}.union(*(getattr(part, "requirements", ()) for part in parts(model)))
    return sorted(map(_pinned, names))


def _pinned(name: str) -> str:
    try:
        return f"{name}=={version(name)}"
    except PackageNotFoundError:  # XGBoost has two names
        return name


def made_up_rows(features: list[Column], groups: GroupReader | None, count: int) -> dict[str, list[Any]]:
    """Nobody's: round numbers, and categories that the model stores anyway. The first two are the plainest."""
    random = np.random.default_rng(0)

    def drawn(cells: list[Any]) -> list[Any]:
        return [cells[place] for place in [0, 1, *random.integers(len(cells), size=count - 2)]]

    columns = {feature.name: drawn(feature.made_up()) for feature in features}
    if groups:
        members = zip(*drawn(groups.members()), strict=True)
        columns |= {each.name: list(cells) for each, cells in zip(groups.attributes, members, strict=True)}
    return columns


def _scores(model: Any, rows: dict[str, list[Any]]) -> np.ndarray:
    return np.asarray(model.predict(pd.DataFrame(rows, dtype=object), {"score": True}))
