"""A pyfunc model that anyone may have made. Its errors can quote rows, so only their kind is passed on."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mlflow
import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.types import DataType

from fairautoml_api.errors import JobError
from fairautoml_api.logs import without_secrets
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Reason

from ..audit.judging import UnreadableAnswers, decisions_of, one_each
from ..data.features import feature_columns
from ..data.seen import SeenRows
from ..samples import Target
from ..serving.grammar import fold, is_numeric, numbers, text_of
from ..wording import listing
from . import tags
from .packaging import MODEL_FOLDER
from .server import Server

_NUMBERS = DataType.double, DataType.float, DataType.integer, DataType.long, DataType.boolean
_NOT_THERE = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


@dataclass(frozen=True)
class OutsideModel:
    pyfunc: Any
    folder: Path
    _files: tempfile.TemporaryDirectory[str]

    @classmethod
    def load(cls, uri: str, server: Callable[[], Server]) -> "OutsideModel":
        is_on_server = uri.startswith(("models:", "runs:", "mlflow-artifacts:"))
        with server().session() if is_on_server else nullcontext():
            try:
                files = tempfile.TemporaryDirectory()
                folder = mlflow.artifacts.download_artifacts(uri, dst_path=files.name)
                return cls(mlflow.pyfunc.load_model(folder), Path(folder), files)
            except Exception as error:
                if is_on_server and isinstance(error, MlflowException) and error.error_code not in _NOT_THERE:
                    raise  # for the session to explain
                cause = " ".join(without_secrets(str(error)).split())[:200]
                advice = "check the URI, and install the model's requirements beside fairautoml"
                raise JobError(Reason.INVALID_MODEL, f"Cannot load the model ({cause}); {advice}.") from None

    @property
    def facts(self) -> dict[str, str]:
        """What our own models say of themselves."""
        return self.pyfunc.metadata.metadata or {}

    @property
    def is_ours(self) -> bool:
        return tags.SPLIT_SCHEME in self.facts

    def seen_rows(self, spec: JobSpec) -> SeenRows | None:
        return SeenRows.load(self.folder / MODEL_FOLDER, self.facts[tags.SPLIT_SCHEME], spec)

    def inputs(self, raw: pd.DataFrame, frame: pd.DataFrame, spec: JobSpec) -> pd.DataFrame:
        """The columns that its signature names, in their types; without names, what a job's model would read."""
        schema = self.pyfunc.metadata.get_input_schema()
        if schema is None or not schema.has_input_names():
            features = set(feature_columns(frame, spec))
            return pd.DataFrame({name: _plain(raw[name], frame[name]) for name in frame.columns if name in features})
        if self.is_ours:  # which find their columns in any case, and read any notation that they were trained on
            names = {fold(name): name for name in raw.columns}
            wanted = [names.get(fold(name), name) for name in schema.input_names()]
        else:
            wanted = schema.required_input_names()
        if missing := [name for name in wanted if name not in frame.columns]:
            raise JobError(Reason.COLUMN_NOT_FOUND, f"The model reads {listing(missing)}, which the table lacks.")
        types = {name: column.type for name, column in schema.input_dict().items() if name in frame.columns}
        if spec.data.target in (*types, *wanted):
            raise JobError(
                Reason.INVALID_MODEL, f"The model reads the target, {spec.data.target!r}; check data.target."
            )
        if self.is_ours:
            return raw[wanted]
        return pd.DataFrame({name: _typed(raw[name], frame[name], kind) for name, kind in types.items()})

    def answers(self, inputs: pd.DataFrame) -> pd.Series:
        try:
            answers = (self.pyfunc.get_raw_model() if self.is_ours else self.pyfunc).predict(inputs)
        except Exception as error:
            advice = f"it was given {listing(inputs.columns, 20)}; check their types, or give it a signature"
            cause = (
                f"{error}"
                if type(error).__name__ == "Unreadable" and self.is_ours
                else f"{type(error).__name__}; {advice}."
            )
            raise JobError(Reason.INVALID_MODEL, f"The model refused the rows: {cause}") from None
        with _readable():
            return one_each(answers, len(inputs))

    def decisions(self, answers: pd.Series, target: Target) -> np.ndarray:
        with _readable():
            return decisions_of(answers, target, len(answers))

    def decide(self, inputs: pd.DataFrame, target: Target) -> np.ndarray:
        return self.decisions(self.answers(inputs), target)


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except UnreadableAnswers as error:
        raise JobError(Reason.INVALID_MODEL, f"The model cannot be audited: {error}.") from None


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
    if kind == DataType.string:
        return raw.astype(object).map(text_of, na_action="ignore").astype(object).where(raw.notna(), None)
    plain = _plain(column if kind in _NUMBERS else raw, column)
    if (
        kind in _NUMBERS
        and plain.dtype.kind in "iufb"
        and (kind in (DataType.double, DataType.float) or (plain % 1 == 0).all())
    ):
        return plain.astype(kind.to_numpy())
    return plain
