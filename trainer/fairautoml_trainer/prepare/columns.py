"""Which columns the model reads, and as what."""

import difflib
import math
import re
from collections import defaultdict

import numpy as np
import pandas as pd

from fairautoml_api.errors import JobError
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Reason

from ..serving.features import CategoryFeature, Feature, NumberFeature
from ..serving.values import number_of, numbers, spell, spellings
from ..wording import listing

# Rarer categories are pooled, so that a model stores no value that points at a person.
MIN_CATEGORY_ROWS = 10
_BLANK_TO_PANDAS = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"}
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d( [\d:.]+)?")
_DIGITS = r"\d+([.,'\s]\d{3})*([.,]\d+)?"
_FORMATTED_NUMBER = re.compile(rf"[-+(\u2212]?[$€£]? ?-?{_DIGITS} ?[$€£%]?[-)]?")


def check_columns(table: pd.DataFrame, spec: JobSpec) -> None:
    named = [("data.target", spec.data.target), ("data.idColumn", spec.data.id_column)]
    named += [("fairness.reportedAttributes", name) for name in spec.fairness.reported_attributes]
    named += [("fairness.constraints[].attributes", name) for name in spec.fairness.attributes]
    named += [("data.exclude", name) for name in spec.data.exclude]
    for field, name in named:
        if name is not None and name not in table.columns:
            message = f"{field} names {name!r}, but the table has no such column; {_hint(name, table)}"
            raise JobError(Reason.COLUMN_NOT_FOUND, message)
    in_use = (name for name in table.columns if name not in spec.data.exclude or name in spec.fairness.attributes)
    if nested := [name for name in in_use if table[name].dtype == object and table[name].map(_is_nested).any()]:
        advice = "give each row one value there, or list a feature in data.exclude"
        raise JobError(Reason.INVALID_DATA, f"The table has lists or records in {listing(nested)}; {advice}.")


def _hint(missing: str, table: pd.DataFrame) -> str:
    """Quotes the header only where it is one: otherwise it would be someone's row."""
    if len(table.columns) < 2:
        return "it was read as one column, so remove any title above the header, and rows with too few or many fields."
    is_number = (number_of(name) is not None for name in table.columns)
    recurs = (table[name].head(1000).astype(str).str.strip().eq(name) for name in table.columns)
    if sum(number or again.any() for number, again in zip(is_number, recurs, strict=True)) > len(table.columns) / 4:
        return "the file seems to lack a header, as its first row looks like data; add one."
    by_lower_case = {name.lower(): name for name in table.columns}
    if close := difflib.get_close_matches(missing.lower(), by_lower_case, 1):
        return f"did you mean {by_lower_case[close[0]]!r}?"
    return f"change it to one of {listing(table.columns, 20)}."


def feature_columns(frame: pd.DataFrame, spec: JobSpec) -> list[str]:
    withheld = {spec.data.target, spec.data.id_column, *spec.data.exclude, *spec.fairness.attributes}
    return sorted(set(frame.columns) - withheld)


def learn_features(frame: pd.DataFrame, train_rows: np.ndarray, people: np.ndarray | None) -> list[Feature]:
    """Categories come from the training rows alone. A column that is the same in all of them is left out."""
    features = [feature for name in frame.columns if (feature := _learn_feature(frame[name], train_rows, people))]
    if not features:
        raise JobError(Reason.INVALID_DATA, "No column is left for the model to read; add some, or exclude fewer.")
    return features


def _learn_feature(column: pd.Series, train_rows: np.ndarray, people: np.ndarray | None) -> Feature | None:
    feature: Feature = NumberFeature(column.name)
    if numbers(column) is None:
        codes, distinct = spellings(column)
        _refuse_spoilt_numbers(column.name, distinct, np.bincount(codes, minlength=len(distinct)))
        counts = head_counts(codes[train_rows], len(distinct), None if people is None else people[train_rows])
        common = [value for value, count in zip(distinct, counts, strict=True) if value and count >= MIN_CATEGORY_ROWS]
        feature = CategoryFeature(column.name, common, _aliases(common, distinct, has_blanks=bool((codes == 0).any())))
    return feature if len(np.unique(feature.encode(column.iloc[train_rows]))) > 1 else None


def head_counts(codes: np.ndarray, count: int, people: np.ndarray | None) -> np.ndarray:
    """How many people have each code. A value in one person's many rows is still rare."""
    return np.bincount(codes if people is None else np.unique(people * count + codes) % count, minlength=count)


def _aliases(categories: list[str], distinct: list[str], has_blanks: bool) -> dict[str, str]:
    """pandas makes 2134 of 02134, a blank of NA and, in JSON, milliseconds of a date. This undoes what it can."""
    readings = defaultdict(list)
    for value in distinct[0 if has_blanks else 1 :]:
        is_padded = re.fullmatch(r"0[0-9]+(\.[0-9]+)?", value)
        readings["" if value in _BLANK_TO_PANDAS else spell(float(value)) if is_padded else value].append(value)
    for value in filter(_MOMENT.fullmatch, categories):
        if pd.notna(moment := pd.to_datetime(value, errors="coerce")):
            readings[str(round(moment.timestamp() * 1000))].append(value)
    return {
        read: only for read, (only, *others) in readings.items() if not others and only != read and only in categories
    }


def _refuse_spoilt_numbers(name: str, distinct: list[str], rows: np.ndarray) -> None:
    """Read as categories, amounts would lose their order and mostly be pooled, with no sign that they had."""
    parsed = [number_of(value) for value in distinct]
    is_text = np.array([number is None for number in parsed])
    is_number = np.array([number is not None and not math.isnan(number) for number in parsed])
    text = [value for value, number in zip(distinct, parsed, strict=True) if number is None]
    if all(re.fullmatch("0[0-9.]+", value) for value in text):  # codes with leading zeros
        return
    if all(map(_FORMATTED_NUMBER.fullmatch, text)):
        advice = "save them plainly, as in -1234.5, or exclude it"
        raise JobError(Reason.INVALID_DATA, f"Column {name!r} holds numbers with commas, signs or units; {advice}.")
    # Words among a few much-used numbers are codes, such as V57 among diagnoses, or "5+" among counts.
    is_stray = rows[is_text].sum() < MIN_CATEGORY_ROWS or all(value.startswith("#") for value in text)
    mostly_pooled = rows[is_number & (rows < MIN_CATEGORY_ROWS)].sum() > rows.sum() / 2
    if rows[is_number].sum() > rows[is_text].sum() and (is_stray or mostly_pooled):
        advice = "correct or blank those cells, or exclude it"
        message = f"Column {name!r} holds numbers, but text in {rows[is_text].sum():,} rows; {advice}."
        raise JobError(Reason.INVALID_DATA, message)


def _is_nested(value: object) -> bool:
    return isinstance(value, list | dict | np.ndarray)
