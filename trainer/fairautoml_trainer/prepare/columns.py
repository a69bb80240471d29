"""Which columns the model reads, and as what."""

import difflib
import re

import numpy as np
import pandas as pd

from fairautoml_api.errors import JobError
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Reason

from ..serving.features import CategoryFeature, Feature, NumberFeature
from ..serving.values import number_of, numbers, spellings
from ..wording import listing

# Rarer categories are pooled, so that a model stores no value that points at a person.
MIN_CATEGORY_ROWS = 10
_FORMATTED_NUMBER = re.compile(r"[-+(\u2212]?[$€£]? ?[-+]?[0-9][0-9.,'\s]* ?[$€£%]?\)?")


def check_columns(table: pd.DataFrame, spec: JobSpec) -> None:
    named = [("data.target", spec.data.target), ("data.idColumn", spec.data.id_column)]
    named += [("fairness.constraints[].attributes", name) for name in spec.fairness.attributes]
    named += [("data.exclude", name) for name in spec.data.exclude]
    for field, name in named:
        if name is not None and name not in table.columns:
            by_lower_case = {column.lower(): column for column in table.columns}
            close = [by_lower_case[match] for match in difflib.get_close_matches(name.lower(), by_lower_case, 1)]
            if close:
                hint = f"did you mean {listing(close)}?"
            elif any(numbers(pd.Series([column])) is not None for column in table.columns):
                hint = "the first row looks like data, so add a header row."
            else:
                hint = f"change it to one of {listing(table.columns, 20)}."
            raise JobError(Reason.COLUMN_NOT_FOUND, f"{field} names {name!r}, but the table has no such column; {hint}")


def feature_columns(frame: pd.DataFrame, spec: JobSpec) -> list[str]:
    withheld = {spec.data.target, spec.data.id_column, *spec.data.exclude, *spec.fairness.attributes}
    columns = sorted(set(frame.columns) - withheld)
    if nested := [name for name in columns if frame[name].dtype == object and frame[name].map(_is_nested).any()]:
        raise JobError(Reason.INVALID_DATA, f"{listing(nested)} hold lists or records; list them in data.exclude.")
    return columns


def learn_features(frame: pd.DataFrame, train_rows: np.ndarray) -> list[Feature]:
    """Categories come from the training rows alone. A column that is the same in all of them is left out."""
    features = [feature for name in frame.columns if (feature := _learn_feature(frame[name], train_rows))]
    if not features:
        raise JobError(Reason.INVALID_DATA, "No column is left for the model to read; add some, or exclude fewer.")
    return features


def _learn_feature(column: pd.Series, train_rows: np.ndarray) -> Feature | None:
    feature: Feature = NumberFeature(column.name)
    if numbers(column) is None:
        codes, distinct = spellings(column)
        _refuse_formatted_numbers(column.name, distinct)
        counts = np.bincount(codes[train_rows], minlength=len(distinct))
        common = [value for value, count in zip(distinct, counts, strict=True) if value and count >= MIN_CATEGORY_ROWS]
        feature = CategoryFeature(column.name, common)
    return feature if len(np.unique(feature.encode(column.iloc[train_rows]))) > 1 else None


def _refuse_formatted_numbers(name: str, distinct: list[str]) -> None:
    """As categories, amounts such as 1,5 or $1,200 would nearly all be pooled, and the column lost in silence."""
    text = [value for value in distinct if number_of(value) is None]
    if all(map(_FORMATTED_NUMBER.fullmatch, text)) and re.search(r"[,$€£%'\u2212]", "".join(text)):
        raise JobError(
            Reason.INVALID_DATA,
            f"Column {name!r} holds numbers with commas or units; save them plainly, as in 1234.5, or exclude it.",
        )


def _is_nested(value: object) -> bool:
    return isinstance(value, list | dict | np.ndarray)
