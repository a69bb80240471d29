"""Scorers that hold a booster in its library's own file format."""

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .predictors import Scorer, contributions_of, is_additive, probabilities


@dataclass
class Logistic:
    """For a booster that was grown on gradients of our own, and so gives log-odds."""

    margins: Scorer

    def score(self, x: np.ndarray) -> np.ndarray:
        return probabilities(self.margins.score(x).astype(np.float64))

    @property
    def is_additive(self) -> bool:
        return is_additive(self.margins)

    def contributions(self, x: np.ndarray) -> np.ndarray:
        return contributions_of(self.margins, x)


@dataclass
class XGBoostScorer:
    model: bytes
    requirements: ClassVar = ("xgboost" if sys.platform == "darwin" else "xgboost-cpu",)
    is_additive: ClassVar = True

    @cached_property
    def booster(self) -> Any:
        import xgboost

        return xgboost.Booster(model_file=bytearray(self.model))

    def score(self, x: np.ndarray) -> np.ndarray:
        return self.booster.inplace_predict(x)

    def contributions(self, x: np.ndarray) -> np.ndarray:
        import xgboost

        rows = xgboost.DMatrix(x, nthread=1)  # the trees know which of their splits are on categories
        return self.booster.predict(rows, pred_contribs=True, validate_features=False)

    def __getstate__(self) -> dict[str, bytes]:
        return {"model": self.model}


@dataclass
class LightGBMScorer:
    model: bytes
    requirements: ClassVar = ("lightgbm",)
    is_additive: ClassVar = True

    @cached_property
    def booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.model.decode())

    def score(self, x: np.ndarray) -> np.ndarray:
        return self.booster.predict(x)

    def contributions(self, x: np.ndarray) -> np.ndarray:
        return self.booster.predict(x, pred_contrib=True)

    def __getstate__(self) -> dict[str, bytes]:
        return {"model": self.model}
