"""A table as it is understood: each applicant once, with values, an identity and a set."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairautoml_api.errors import invalid_data
from fairautoml_api.spec import JobSpec

from ..capacity import check_limit
from ..serving.categories import Category
from ..serving.schema import Column, Quantity
from .copies import find_copies
from .features import can_tell_rows_apart, feature_columns, tells_spellings_apart, varies, with_categories, with_origin
from .hashing import fingerprint
from .identity import contents_of
from .layout import File, Layout
from .names import named_as_in_the_spec
from .rows import ParsedRows, keep_rows
from .split import Split, split_rows
from .suspects import numbers_the_rows


@dataclass(frozen=True)
class Dataset:
    rows: ParsedRows
    split: Split
    fingerprint: str
    row_numbers: list[str]
    copies: int
    """How many rows were left out as such."""

    @property
    def notes(self) -> list[str]:
        copies = [f"{self.copies:,} rows are copies of others, and are left out."] * bool(self.copies)
        return [*self.rows.layout.notes, *self.rows.notes, *copies, *self.split.notes]

    def encoded(self, spec: JobSpec) -> tuple[list[Column], np.ndarray]:
        """The features, as the training rows alone decide them, and every row's matrix."""
        rows, split, features = self.rows, self.split, list[Column]()
        matrix = np.empty((len(rows.frame), len(split.columns)), np.float32)
        in_order = np.sort(
            fitted := np.append(split.train, split.earlier)
        )  # reading a large column in the order of hashes is slow
        for name in split.columns:
            column, cells = rows.schema[name], rows.frame[name]
            if isinstance(column, Quantity):
                values = (column := with_origin(column, cells, fitted)).scaled(cells)
            else:
                assert isinstance(column, Category)
                as_written = name in spec.data.categorical and tells_spellings_apart(cells, rows.layout)
                values = (column := with_categories(column, cells, fitted, split.people, as_written)).encode(cells)
            if varies(values[in_order]):
                matrix[:, len(features)] = values
                features.append(column)
        if not features:
            raise invalid_data("No column is left for the model to read; add some, or exclude fewer.")
        return features, matrix[:, : len(features)]


def understand(table: pd.DataFrame, spec: JobSpec, layout: Layout | None = None) -> Dataset:
    for what, count in zip(("rows", "columns"), table.shape, strict=True):
        check_limit(what, count, spec.data.uri)
    rows = keep_rows(named_as_in_the_spec(table, spec), spec, layout or Layout([File(spec.data.uri, len(table))]))
    row_numbers, columns = _telling_columns(rows, spec)
    if not columns:
        raise invalid_data("No column is left for the model to read; add some, or exclude fewer.")
    halves = [contents_of(rows.frame, columns[first::2]) for first in (0, 1)]
    contents = halves[0] + halves[1]
    if (copies := find_copies(rows.frame, columns, halves, spec, rows.layout)).any():
        row_numbers, columns = _telling_columns(rows := rows.only(~copies), spec)
        contents = contents_of(rows.frame, columns)
    split = split_rows(rows, columns, contents, spec)
    return Dataset(rows, split, fingerprint(rows.frame, rows.layout.roles), row_numbers, int(copies.sum()))


def _telling_columns(rows: ParsedRows, spec: JobSpec) -> tuple[list[str], list[str]]:
    """Those that number the rows, and those that can be features."""
    candidates = feature_columns(rows.frame, spec)
    row_numbers = [name for name in candidates if numbers_the_rows(rows.frame[name], rows.layout)]
    others = (name for name in candidates if name not in row_numbers)
    return row_numbers, [
        name for name in others if can_tell_rows_apart(rows.frame[name], isinstance(rows.schema[name], Category))
    ]
