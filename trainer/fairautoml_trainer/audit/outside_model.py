"""A model that anyone may have made. Its errors can quote rows, so only their kind is passed on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairautoml_api.errors import JobError
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Reason

from ..data.features import feature_columns
from ..data.seen import SeenRows
from ..serving.grammar import casefold, is_numeric, numbers, text_of
from ..serving.model import FairModel
from ..serving.predictors import Predictor
from ..wording import listing


@dataclass(frozen=True)
class OutsideModel:
    predict: Callable[[pd.DataFrame], Any]
    schema: Any
    """Of its inputs, as MLflow has it."""
    predict_proba: Callable[[pd.DataFrame], Any] | None = None
    """Where its probabilities are not what `predict` gives."""
    own: FairModel | None = None
    """Only our own models have this, and what follows. Its class is that of the release that made it."""
    seen: SeenRows | None = None
    fingerprint: str | None = None
    loss_name: str | None = None
    cross_fitted: Predictor | None = None
    """Its folds' models, if its verdict rested on them."""

    def inputs(self, raw: pd.DataFrame, frame: pd.DataFrame, spec: JobSpec) -> pd.DataFrame:
        """Picks the columns that its signature names, in their types; without names, what a job's model would read."""
        if self.own:  # which find their columns in any case, and read any notation that they were trained on
            names = {casefold(name): name for name in raw.columns}
            wanted, types = [names.get(casefold(name), name) for name in self.own.columns], {}
        elif self.schema and self.schema.has_input_names():
            wanted = self.schema.required_input_names()
            types = {name: column.type for name, column in self.schema.input_dict().items() if name in frame.columns}
        else:
            features = set(feature_columns(frame, spec))
            return pd.DataFrame({name: _plain(raw[name], frame[name]) for name in frame.columns if name in features})
        if missing := [name for name in wanted if name not in frame.columns]:
            raise JobError(Reason.COLUMN_NOT_FOUND, f"The model reads {listing(missing)}, which the table lacks.")
        if (target := spec.data.target) in (*types, *wanted):
            raise JobError(Reason.INVALID_MODEL, f"The model reads the target, {target!r}; check data.target.")
        typed = {name: _typed(raw[name], frame[name], kind) for name, kind in types.items()}
        return raw[wanted] if self.own else pd.DataFrame(typed)

    def answers(self, inputs: pd.DataFrame, question: Callable[[pd.DataFrame], Any] | None = None) -> Any:
        try:
            return (question or self.predict)(inputs)
        except JobError:
            raise
        except Exception as error:
            advice = f"it was given {listing(inputs.columns, 20)}; check their types, or give it a signature"
            is_safe = self.own and type(error).__name__ == "Unreadable"
            cause = error if is_safe else f"{type(error).__name__}; {advice}."
            raise JobError(Reason.INVALID_MODEL, f"The model refused the rows: {cause}") from None


def _plain(raw: pd.Series, column: pd.Series) -> pd.Series:
    """In the type that pandas.read_csv would give, which leaves yes and 14:30 as text."""
    if column.dtype.kind == "M" or raw.dtype.kind == "m":
        return column
    is_word = not is_numeric(raw) and (column.dtype.kind == "m" or column.dropna().isin([0, 1]).all())
    if (values := numbers(raw if is_word else column)) is None:
        return raw.astype(object)
    if not np.isnan(values).any() and column.dtype.kind in "iub":
        return column.astype(bool if column.dtype.kind == "b" else np.int64)
    return pd.Series(values, column.index)


def _typed(raw: pd.Series, column: pd.Series, kind: Any) -> pd.Series:
    if (name := getattr(kind, "name", None)) == "string":
        return raw.astype(object).map(text_of, na_action="ignore").astype(object).where(raw.notna(), None)
    is_real, is_whole = name in ("double", "float"), name in ("integer", "long", "boolean")
    plain = _plain(column if is_real or is_whole else raw, column)
    fits = plain.dtype.kind in "iufb" and (is_real or (is_whole and (plain % 1 == 0).all()))
    return plain.astype(kind.to_numpy()) if fits else plain
