"""Decides what each column holds, and gives it its values; or refuses where the text leaves that open.

Each column is tried in both conventions: point or comma, day or month first. One that fits only one settles it for
the columns that fit both.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from fairautoml_api.errors import JobError, invalid_spec
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Reason

from ..refusals import Refusal, adding, choosing, for_each
from ..serving.categories import Category
from ..serving.dates import digits_of, parse_dates, parse_durations
from ..serving.grammar import POINT_OR_THOUSANDS, TRUTHS, distinct_text, is_numeric, number_pattern, parse_numbers
from ..serving.schema import Column, Date, Duration, Number, by_row
from .layout import Layout
from .spoilt import GLANCE, LIKE_A_DATE, MORE_THAN_CODES, OR_ELSE, ORDERS, Text, refuse_spoilt

Convention = tuple[str, ...]
"""A decimal mark, or date formats."""
_POINT, _COMMA = (".",), (",",)
_DAYS_THAT_FIT_A_MONTH = 12
_BY_TYPE: dict[str, Callable[..., Column]] = {"M": Date, "m": Duration, "b": partial(Number, is_boolean=True)}


@dataclass(frozen=True)
class _Candidate(Text):
    readings: dict[Convention, pd.Series] = field(default_factory=dict)
    """The distinct values under each convention that they all fit."""

    @property
    def is_open(self) -> bool:
        first, *others = self.readings.values()
        return any(not first.equals(other) for other in others)

    @property
    def is_date(self) -> bool:
        return next(iter(self.readings.values())).dtype.kind == "M"


def infer_schema(raw: pd.DataFrame, spec: JobSpec, layout: Layout) -> tuple[dict[str, Column], pd.DataFrame]:
    """Each column's kind, as yet without what only the training rows may decide; and the table with its values."""
    data, csv, unused = spec.data, spec.data.csv, spec.unused_columns()
    names_of_things = {*spec.fairness.unbinned_attributes, *([] if spec.task == "Regression" else [data.target])}
    schema: dict[str, Column] = {name: Category(name, csv.null_values) for name in raw.columns}
    frame, candidates, others = raw.copy(deep=False), [], []

    def settle(column: Column) -> None:
        schema[column.name], frame[column.name] = column, column.typed(raw[column.name])

    for name in (name for name in raw.columns if name not in (data.id_column, *data.categorical)):
        cells, is_time = raw[name], name == data.time_column
        may_be_digits_of_a_date = (is_time or digits_of(csv.date_format or "")) and cells.dtype.kind in "iu"
        if is_numeric(cells) and name not in names_of_things:
            schema[name] = _BY_TYPE.get(cells.dtype.kind, Number)(name, csv.null_values)
        if is_numeric(cells) and (name in names_of_things or not may_be_digits_of_a_date):
            continue
        codes, text, _ = distinct_text(cells)
        if text.empty:
            continue
        if name in names_of_things:
            if cells.count() == (codes >= 0).sum() and text.str.fullmatch(r"-?\d+,0").all():
                settle(Number(name, csv.null_values, decimal=","))
        elif (readings := _as_dates(text, csv.date_format, is_time)) or (
            not is_numeric(cells) and (readings := _as_numbers(text, csv.decimal))
        ):
            candidates.append(_Candidate(name, codes, text, readings))
        elif len(text) < GLANCE and any(set(text.str.lower()) == set(pair) for pair in TRUTHS):
            settle(Number(name, csv.null_values, is_boolean=True))
        elif all(parse_durations(each).notna().all() for each in (text[:GLANCE], text)):
            settle(Duration(name, csv.null_values))
        elif not is_numeric(cells) and (text.str.fullmatch(number_pattern()) | text.str.lower().isin(TRUTHS[0])).all():
            settle(Number(name, csv.null_values))
        elif name not in unused:
            others.append(Text(name, codes, text))

    in_use = [each for each in candidates if each.name not in unused]
    marks = _marks_shown([each for each in in_use if not each.is_date], raw.drop(columns=list(unused)))
    orders = {next(iter(each.readings)) for each in in_use if each.is_date and len(each.readings) == 1}

    def decide(column: Text) -> None:
        if not isinstance(column, _Candidate):
            refuse_spoilt(column, spec, layout)
            return
        try:
            convention = _order(column, orders, layout) if column.is_date else _mark(column, marks, csv.decimal, layout)
        except JobError:
            if column.name not in unused:
                raise
            convention = next(iter(column.readings))
        schema[column.name] = _column(column, convention, csv.null_values)
        frame[column.name] = by_row(column.readings[convention], column.codes, raw[column.name])

    for_each(decide, [*others, *candidates])
    return schema, frame


def _column(column: _Candidate, convention: Convention, blanks: list[str]) -> Column:
    shown = list(convention) if column.is_open or len(column.readings) == 1 else []
    if column.is_date:
        return Date(column.name, blanks, formats=shown)
    is_bare = bool(column.text.str.fullmatch(POINT_OR_THOUSANDS).any()) if shown == [","] else None
    return Number(column.name, blanks, decimal=next(iter(shown), None), bare_thousands=is_bare)


def _as_numbers(text: pd.Series, given_mark: str | None) -> dict[Convention, pd.Series]:
    likely = [mark for mark in given_mark or ".," if parse_numbers(text[:GLANCE], mark).notna().all()]
    readings: dict[Convention, pd.Series] = {(mark,): parse_numbers(text, mark) for mark in likely}
    return {mark: values for mark, values in readings.items() if values.notna().all()}


def _marks_shown(columns: list[_Candidate], frame: pd.DataFrame) -> set[Convention]:
    telling = (each for each in columns if len(each.readings) == 1 and len(each.text) >= MORE_THAN_CODES)
    floats = (frame[name] for name in frame.columns if columns and frame[name].dtype.kind == "f")
    has_points = any(column[column % 1 > 0].nunique() >= MORE_THAN_CODES for column in floats)
    return {next(iter(column.readings)) for column in telling} | ({_POINT} if has_points else set())


def _mark(column: _Candidate, shown: set[Convention], given: str | None, layout: Layout) -> Convention:
    # Where commas separate the fields, or in Parquet, a decimal comma is the exception and needs evidence.
    points_are_usual = all(file.separator in (None, ",") for file in layout.files)
    if given or (_POINT in column.readings and not column.is_open):
        return next(iter(column.readings))
    if not column.is_open:
        if _POINT not in shown and (_COMMA in shown or not points_are_usual):
            return _COMMA
    elif len(shown) == 1:
        return next(iter(shown))
    elif not shown and points_are_usual and not column.text.str.contains(",").any():
        return _POINT
    where = layout.first(column.rows(column.text.str.contains("[.,]")))
    message = f"Column {column.name!r} does not show whether a mark, as in {where}, is for decimals or thousands"
    fix = choosing("data.csv.decimal", ".,")[0], adding("data.exclude", column.name)
    raise Refusal(Reason.INVALID_DATA, f"{message}; set data.csv.decimal, {OR_ELSE}.", *fix)


def _as_dates(text: pd.Series, given_format: str | None, is_time: bool) -> dict[Convention, pd.Series]:
    choices: tuple[Convention, ...] = ((given_format,),) if given_format else ORDERS
    if is_time and not given_format and text.str.fullmatch(r"\d{4}-\d\d").all():
        choices = (("%Y-%m",),)
    elif not (given_format or text[:GLANCE].str.fullmatch(LIKE_A_DATE).all()):
        return {}
    try:
        likely = [each for each in choices if parse_dates(text[:GLANCE], each).notna().all()]
    except (ValueError, re.error):
        raise invalid_spec(f"spec.data.csv.dateFormat: {given_format!r} is no format.") from None
    readings = {formats: parse_dates(text, formats) for formats in likely}
    return {formats: moments for formats, moments in readings.items() if moments.notna().all()}


def _order(column: _Candidate, shown: set[Convention], layout: Layout) -> Convention:
    formats, open_rows, meanwhile = next(iter(column.readings)), None, adding("data.exclude", column.name)
    if column.is_open and len(shown) == 1:
        formats = next(iter(shown))
    elif column.is_open:
        open_rows = column.codes >= 0
    elif len(column.readings) == 1 and formats in ORDERS and len(layout.files) > 1:
        open_rows = _file_that_shows_no_order(column, formats, layout)
    if open_rows is not None:
        message = f"Column {column.name!r}, from {layout.first(open_rows)} on, does not show whether the day or the"
        fix = choosing("data.csv.dateFormat", [each["-" in column.text[0]] for each in ORDERS])[0]
        raise Refusal(Reason.INVALID_DATA, f"{message} month comes first; set data.csv.dateFormat.", fix, meanwhile)
    years = column.readings[formats].dt.year
    if "%y" in formats[0] and years.min() < 2000 and years.max() >= 2050:  # 68 is read as 2068, and 69 as 1969
        message = f"Column {column.name!r} has years of two digits that may be of either century"
        raise Refusal(Reason.INVALID_DATA, f"{message}; save them with four, {OR_ELSE}.", meanwhile=meanwhile)
    return formats


def _file_that_shows_no_order(column: _Candidate, formats: Convention, layout: Layout) -> np.ndarray | None:
    """Its rows, if a file has many days and none past the 12th: it may come from another country than the others."""
    days, other = column.readings[formats].dt.normalize(), parse_dates(column.text, ORDERS[formats == ORDERS[0]])
    filled = column.codes >= 0
    codes, files = column.codes[filled], layout.file_of_row[filled]
    rows = pd.DataFrame({"day": days.array[codes], "tells": other.isna().array[codes]})
    rows["differs"] = (other.dt.normalize() != days).array[codes]
    by_file = rows.groupby(files).agg({"day": "nunique", "tells": "any", "differs": "any"})
    unsure = by_file.index[(by_file.day > _DAYS_THAT_FIT_A_MONTH) & by_file.differs & ~by_file.tells]
    return layout.file_of_row == unsure[0] if len(unsure) else None
