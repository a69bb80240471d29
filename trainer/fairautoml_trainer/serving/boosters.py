"""Scorers that hold a booster in its library's own file format."""

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .predictors import Scorer, probabilities


@dataclass
class Logistic:
    """For a booster that was grown on gradients of our own, and so gives log-odds."""

    margins: Scorer

    def score(self, x: np.ndarray) -> np.ndarray:
        return probabilities(self.margins.score(x).astype(np.float64))


@dataclass
class XGBoostScorer:
    model: bytes
    requirements: ClassVar = ("xgboost" if sys.platform == "darwin" else "xgboost-cpu",)

    @cached_property
    def booster(self) -> Any:
        import xgboost

        return xgboost.Booster(model_file=bytearray(self.model))

    def score(self, x: np.ndarray) -> np.ndarray:
        return self.booster.inplace_predict(x)

    def __getstate__(self) -> dict[str, bytes]:
        return {"model": self.model}


@dataclass
class LightGBMScorer:
    model: bytes
    requirements: ClassVar = ("lightgbm",)

    @cached_property
    def booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.model.decode())

    def score(self, x: np.ndarray) -> np.ndarray:
        return self.booster.predict(x)

    def __getstate__(self) -> dict[str, bytes]:
        return {"model": self.model}
