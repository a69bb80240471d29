"""Which rows count, and how much."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairautoml_api.errors import invalid_data
from fairautoml_api.spec import JobSpec

from ..serving.grammar import as_numbers, is_numeric, numbers
from ..serving.schema import Column, without_blanks
from .layout import Layout
from .schema import infer_schema
from .target import has_target, is_filled

_ROWS_OF_NO_COINCIDENCE = 20


@dataclass(frozen=True)
class ParsedRows:
    raw: pd.DataFrame
    """As read, which is how a served model meets them."""
    frame: pd.DataFrame
    """With the values that the schema gives."""
    schema: dict[str, Column]
    layout: Layout
    has_outcome: np.ndarray
    notes: list[str]

    def only(self, chosen: np.ndarray) -> "ParsedRows":
        if chosen.all():
            return self
        raw, layout = self.raw[chosen], self.layout.keep(chosen)
        return replace(self, raw=raw, frame=self.frame[chosen], layout=layout, has_outcome=self.has_outcome[chosen])

    def weights(self, spec: JobSpec) -> np.ndarray | None:
        """With a mean of 1."""
        if not spec.data.weight_column:
            return None
        weights = (given := as_numbers(self.frame[spec.data.weight_column])) / given.max()
        return weights / np.sort(weights).mean()  # sorted, so that the order of the files changes no digit


def keep_rows(table: pd.DataFrame, spec: JobSpec, layout: Layout) -> ParsedRows:
    data, notes = spec.data, []
    raw = pd.DataFrame({name: without_blanks(cells, data.csv.null_values) for name, cells in table.items()}, copy=False)
    # First, as the text in a row of units or totals would spoil its columns.
    if not (is_someone := is_filled(raw[data.target])).all():
        is_someone = np.logical_or.reduce([is_someone, *(is_filled(raw[name]) for name in spec.fairness.attributes)])
    if not is_someone.any():
        raise invalid_data(f"The target {data.target!r} has no values; a model needs at least two.")
    if not is_someone.all():
        raw, layout = raw[is_someone], layout.keep(is_someone)
        notes.append(f"{(~is_someone).sum():,} rows have neither a target nor an attribute, and are left out.")
    schema, frame = infer_schema(raw, spec, layout)
    rows = ParsedRows(raw, frame, schema, layout, has_target(frame, spec, layout), notes)
    if spec.task == "Regression":
        _refuse_totals(np.where(rows.has_outcome, np.asarray(numbers(frame[data.target])), 0), layout)
    if name := data.weight_column:
        weights = _complete(frame[name], "weightColumn", "a number", layout)
        if (weights < 0).any() or not weights.any():
            fault = f"is negative in {layout.first(weights < 0)}" if weights.any() else "is zero in every row"
            raise invalid_data(f"data.weightColumn {name!r} {fault}; correct it.")
        left_out = f", and {(weights == 0).sum():,} rows of weight 0 are left out" if not weights.all() else ""
        notes.append(f"Every loss and rate is weighted by {name!r}{left_out}.")
        rows = rows.only(weights > 0)
    if name := data.time_column:
        _complete(rows.frame[name], "timeColumn", "a date or a number", rows.layout)
    return rows


def _refuse_totals(values: np.ndarray, layout: Layout) -> None:
    files = layout.file_of_row
    is_last = np.diff(files, append=-1) != 0
    is_total = is_last & (values != 0) & np.isclose(2 * values, np.bincount(files, values)[files], rtol=1e-6, atol=0)
    if (is_total := is_total & (np.bincount(files, values != 0)[files] > _ROWS_OF_NO_COINCIDENCE)).any():
        raise invalid_data(f"The target in {layout.first(is_total)} is the others' total; remove it.")


def _complete(column: pd.Series, field: str, kind: str, layout: Layout) -> np.ndarray:
    if not is_numeric(column) or (field == "weightColumn" and column.dtype.kind == "M"):
        advice = "; give the dates' spelling in data.csv.dateFormat" * (field == "timeColumn")
        raise invalid_data(f"data.{field} {column.name!r} holds text, where {kind} is needed{advice}.")
    if (is_blank := ~np.isfinite(values := as_numbers(column))).any():
        where = f"{is_blank.sum():,} rows, first in {layout.first(is_blank)}"
        raise invalid_data(f"data.{field} {column.name!r} is blank in {where}; give each {kind}.")
    return values
