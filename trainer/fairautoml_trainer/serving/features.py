"""Turns raw rows into the matrix that learners read."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from .values import required_numbers, spellings


@dataclass
class NumberFeature:
    name: str

    def encode(self, column: pd.Series) -> np.ndarray:
        with np.errstate(over="ignore"):
            values = required_numbers(column).astype(np.float32)
        return np.where(np.isfinite(values), values, np.nan)


@dataclass
class CategoryFeature:
    """Codes follow `categories`. Rare and new values share the next code, and a blank is NaN."""

    name: str
    categories: list[str]
    aliases: dict[str, str] = field(default_factory=dict)
    """What a caller's CSV reader makes of some categories, such as 2134 of 02134, and the category that is meant."""

    def encode(self, column: pd.Series) -> np.ndarray:
        known: dict[str, float] = {category: code for code, category in enumerate(self.categories)}
        known[""] = np.nan
        known |= {alias: known[category] for alias, category in self.aliases.items()}
        codes, distinct = spellings(column)
        return np.array([known.get(spelling, len(self.categories)) for spelling in distinct], np.float32)[codes]


Feature = NumberFeature | CategoryFeature


def encode(features: list[Feature], frame: pd.DataFrame) -> np.ndarray:
    matrix = np.empty((len(frame), len(features)), dtype=np.float32)
    for index, feature in enumerate(features):
        matrix[:, index] = feature.encode(frame[feature.name])
    return matrix
