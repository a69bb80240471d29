"""The model as users call it: raw rows in, their own labels out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import storage
from .features import Feature, encode
from .groups import GroupReader
from .predictors import Predictor, Rows


@dataclass
class FairModel:
    features: list[Feature]
    predictor: Predictor
    labels: list[Any]
    """By class code; empty for regression."""
    group_reader: GroupReader | None = None

    @property
    def columns(self) -> list[str]:
        attributes = self.group_reader.attributes if self.group_reader else []
        return [feature.name for feature in self.features] + [attribute.name for attribute in attributes]

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        if missing := [name for name in self.columns if name not in frame.columns]:
            raise ValueError(f"The rows lack the columns {missing}.")
        if len(frame) == 0:
            return np.array(self.labels)[:0]
        groups = self.group_reader.codes(frame) if self.group_reader else None
        decisions = self.predictor.predict(Rows(encode(self.features, frame), groups))
        return np.array(self.labels)[decisions] if self.labels else decisions

    def save(self, folder: str | Path) -> None:
        storage.save(self, Path(folder))

    @staticmethod
    def load(folder: str | Path) -> "FairModel":
        return storage.load(Path(folder))


_load_pyfunc = FairModel.load  # the name that MLflow calls
