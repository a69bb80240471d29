"""The model as users call it: raw rows in, their own labels out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

# All at once: the folder that this copy of the code came from may be gone when a later model needs another part.
from . import boosters, by_group, categories, forest, linear, storage, target_statistics  # noqa: F401
from .grammar import casefold
from .groups import GroupReader
from .predictors import Predictor, Rows
from .schema import Column, Unreadable, encode
from .self_check import SelfCheck, made_up_rows


@dataclass
class FairModel:
    features: list[Column]
    predictor: Predictor
    labels: list[Any]
    """By class code; empty for regression."""
    group_reader: GroupReader | None = None
    self_check: SelfCheck | None = None
    seen_rows: bytes = b""
    """Short hashes, by which a later audit finds the rows that it never saw. Predicting does not use them."""

    def __repr__(self) -> str:
        return f"<FairModel of {len(self.features)} features, for {self.labels[:8] or 'a number'}>"

    @property
    def columns(self) -> list[str]:
        attributes = self.group_reader.attributes if self.group_reader else []
        return [feature.name for feature in self.features] + [attribute.name for attribute in attributes]

    def predict(self, frame: Any, params: dict[str, Any] | None = None) -> np.ndarray | pd.DataFrame:
        """Returns decisions; or with `{"score": True}`, the positive label's score, or a column for each class.

        Takes a DataFrame, one record or a list of them, or a dictionary of columns. Raises ValueError.
        """
        wants_scores, frame = _wants_scores(params), _as_frame(frame)
        if absent := {casefold(name): name for name in self.columns if name not in frame.columns}:
            frame = frame.rename(columns=lambda name: absent.get(casefold(str(name)), name))
        if missing := [name for name in self.columns if name not in frame.columns]:
            raise Unreadable(f"The model is missing inputs: the rows lack the columns {missing}.")
        if repeated := sorted(set(frame.columns[frame.columns.duplicated()]) & set(self.columns)):
            raise Unreadable(f"The rows have several columns named {repeated}.")
        if wants_scores:
            scores = self.predictor.score(self._rows(frame), len(self.labels)) if len(frame) else np.empty(0)
            if len(self.labels) <= 2:
                return scores.astype(np.float64)
            return pd.DataFrame(scores.reshape(-1, len(self.labels)), frame.index, list(map(str, self.labels)), float)
        if len(frame) == 0:
            return np.array(self.labels)[:0]
        decisions = self.predictor.predict(self._rows(frame))
        return np.array(self.labels)[decisions] if self.labels else decisions

    def _rows(self, frame: pd.DataFrame) -> Rows:
        return Rows(encode(self.features, frame), self.group_reader.codes(frame) if self.group_reader else None)

    def made_up_rows(self, count: int) -> dict[str, list[Any]]:
        return made_up_rows(self.features, self.group_reader, count)

    def get_raw_model(self) -> "FairModel":
        return self

    def save(self, folder: str | Path) -> None:
        """Writes the model to a folder, as JSON and native files."""
        storage.save(replace(self, self_check=self.self_check or SelfCheck.of(self)), Path(folder))

    @staticmethod
    def load(folder: str | Path, packages: Collection[str] | None = None) -> "FairModel":
        """Loads a saved model, or raises RuntimeError if it answers differently here. With `packages`, it is built
        only from our own classes and theirs."""
        model = storage.load(Path(folder), packages)
        if model.self_check:
            model.self_check.verify(model)
        return model


def _wants_scores(params: object) -> bool:
    params = {} if params is None else params
    if not isinstance(params, Mapping) or not isinstance(params.get("score", False), bool | np.bool_):
        raise Unreadable('The parameters must be as in {"score": true}.')
    if unknown := sorted(map(str, params.keys() - {"score"})):
        raise Unreadable(f"The model has no parameters {unknown}; its one parameter is 'score'.")
    return params.get("score", False)


def _as_frame(rows: Any) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows
    try:
        is_one_record = isinstance(rows, Mapping) and not any(map(np.ndim, rows.values()))
        # As objects, so that a null turns no long code into a float.
        return pd.DataFrame([rows] if is_one_record else rows, dtype=object)
    except (ValueError, TypeError):
        raise Unreadable("The rows must be a DataFrame, records, or named columns of one length.") from None
