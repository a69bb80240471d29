"""The model as users call it: raw rows in, their own labels out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

# All at once: the folder that this copy of the code came from may be gone when a later model needs another part.
from . import boosters, by_group, categories, forest, linear, storage, target_statistics  # noqa: F401
from .calibrators import Calibrator, RisingMap
from .grammar import casefold
from .groups import GroupReader
from .predictors import Predictor, Rows, probabilities
from .reasons import Reasons
from .schema import Column, Unreadable, encode
from .self_check import SelfCheck, made_up_rows

PARAMETERS: dict[str, Any] = {"score": False, "probability": False, "reasons": 0}
"""With their defaults."""
_MOST_REASONS = 100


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
    calibrator: Calibrator | None = None
    cut_off: float | None = None
    """On the predictor's log-odds. Without one, the predictor's own decisions stand."""
    decision: dict[str, Any] | None = None
    """The part of the spec that set it."""
    reasons: Reasons | str = "it was made before models kept them; train it again"
    """Or why it has none."""

    def __repr__(self) -> str:
        return f"<FairModel of {len(self.features)} features, for {self.labels[:8] or 'a number'}>"

    @property
    def columns(self) -> list[str]:
        attributes = self.group_reader.attributes if self.group_reader else []
        return [feature.name for feature in self.features] + [attribute.name for attribute in attributes]

    @property
    def threshold(self) -> float | None:
        """The probability over which it gives the positive label, if that is all there is to its decision."""
        if not isinstance(self.calibrator, RisingMap) or (self.cut_off is None and self.predictor.reads_groups):
            return None
        return float(self.calibrator.at(np.array([self.cut_off or 0.0]))[0])

    def predict(self, frame: Any, params: dict[str, Any] | None = None) -> np.ndarray | pd.DataFrame:
        """Returns decisions, or what one parameter asks for.

        `{"score": True}` and `{"probability": True}` give the positive label's, or a column for each class.
        `{"reasons": 4}` gives the decision and the columns that cost an unfavourable one most.
        Takes a DataFrame, one record or a list of them, or a dictionary of columns. Raises ValueError.
        """
        (wanted, count), frame = _wanted(params), _as_frame(frame)
        rows = self._rows(frame)
        if wanted == "reasons":
            return self._with_reasons(rows, count, frame.index)
        if wanted is None:
            return self._labelled(self.decide(rows))
        figures = self.scores(rows) if wanted == "score" else self.probabilities(rows)
        if len(self.labels) <= 2:
            return figures.astype(np.float64)
        return pd.DataFrame(figures.reshape(-1, len(self.labels)), frame.index, list(map(str, self.labels)), float)

    def decide(self, rows: Rows) -> np.ndarray:
        """Class codes, or numbers."""
        if not len(rows.x):
            return np.empty(0, np.int64 if self.labels else np.float64)
        return self.predictor.predict(rows) if self.cut_off is None else (self.scores(rows) > 0.5).astype(np.int64)

    def scores(self, rows: Rows) -> np.ndarray:
        if not len(rows.x):
            return np.empty(0)
        if self.cut_off is None:
            return self.predictor.score(rows, len(self.labels))
        return probabilities(self.predictor.log_odds(rows) - self.cut_off)

    def probabilities(self, rows: Rows) -> np.ndarray:
        if self.calibrator is None:
            why = "it was made before models kept them; train it again" if self.labels else "it predicts a number"
            raise Unreadable(f"The model has no probabilities: {why}.")
        return self.calibrator.of(self.predictor, rows) if len(rows.x) else np.empty(0)

    def _with_reasons(self, rows: Rows, count: int, index: pd.Index) -> pd.DataFrame:
        if isinstance(self.reasons, str):
            raise Unreadable(f"The model cannot give reasons: {self.reasons}.")
        decisions, names = self.decide(rows), np.array([*(feature.name for feature in self.features), ""], object)
        places = self.reasons.places(self.predictor, rows, decisions, count)
        columns = {f"reason{number}": names[own] for number, own in enumerate(places.T, 1)}
        return pd.DataFrame({"decision": self._labelled(decisions)} | columns, index)

    def _labelled(self, decisions: np.ndarray) -> np.ndarray:
        return np.array(self.labels)[decisions] if self.labels else decisions

    def _rows(self, frame: pd.DataFrame) -> Rows:
        if absent := {casefold(name): name for name in self.columns if name not in frame.columns}:
            frame = frame.rename(columns=lambda name: absent.get(casefold(str(name)), name))
        if missing := [name for name in self.columns if name not in frame.columns]:
            raise Unreadable(f"The model is missing inputs: the rows lack the columns {missing}.")
        if repeated := sorted(set(frame.columns[frame.columns.duplicated()]) & set(self.columns)):
            raise Unreadable(f"The rows have several columns named {repeated}.")
        if not len(frame):
            return Rows(np.empty((0, len(self.features)), np.float32))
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


def _wanted(params: object) -> tuple[str | None, int]:
    """The one parameter that is set, and its value."""
    params = {} if params is None else params
    if isinstance(params, Mapping) and (unknown := sorted(map(str, params.keys() - PARAMETERS))):
        raise Unreadable(f"The model has no parameters {unknown}; it has {list(PARAMETERS)}.")
    if not isinstance(params, Mapping) or not all(
        type(value.item() if isinstance(value, np.generic) else value) is type(PARAMETERS[name])
        and 0 <= value <= _MOST_REASONS
        for name, value in params.items()
    ):
        raise Unreadable('The parameters must be as in {"score": true}, {"probability": true} or {"reasons": 4}.')
    if len(given := [(name, int(value)) for name, value in params.items() if value]) > 1:
        raise Unreadable(f"Ask for one of {list(PARAMETERS)} at a time.")
    return given[0] if given else (None, 0)


def _as_frame(rows: Any) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows
    try:
        is_one_record = isinstance(rows, Mapping) and not any(map(np.ndim, rows.values()))
        # As objects, so that a null turns no long code into a float.
        return pd.DataFrame([rows] if is_one_record else rows, dtype=object)
    except (ValueError, TypeError):
        raise Unreadable("The rows must be a DataFrame, records, or named columns of one length.") from None
