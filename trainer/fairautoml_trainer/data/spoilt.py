"""Refuses numbers and dates with other text among them. As categories they would lose their order, without a sign."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Reason

from ..refusals import Refusal, adding, choosing
from ..serving.dates import parse_dates
from ..serving.grammar import number_pattern
from ..wording import listing
from .features import MIN_CATEGORY_ROWS
from .layout import Layout

GLANCE = 200
MORE_THAN_CODES = 20
"""Fewer numbers, such as 1.1 and 2.1 or 1,2 and 1,3, may be codes."""
OR_ELSE = "or list the column in data.categorical or data.exclude"
ORDERS = ("%d/%m/%Y", "%d-%m-%Y"), ("%m/%d/%Y", "%m-%d-%Y")
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
LIKE_A_DATE = (
    r"(\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?(-|/|\. ?)\d\d?(-|/|\. ?)\d\d(\d\d)?"
    rf"|\d\d?[- ]?{_MONTH}[- ]?\d\d(\d\d)?|([A-Za-z]+, )?{_MONTH} +\d\d?,? \d{{4}})((T|,? +|:|-)\d\d?[:.].*)?"
)
_AMOUNT = f"({number_pattern('.')}|{number_pattern(',')})"
_FORMATTED = f"[-(]?[$€£]? ?{_AMOUNT} ?[$€£%]?[-)]?"
_WITH_A_UNIT = rf"([^\w\s]|[A-Z]{{1,3}}[$ ]) ?{_AMOUNT}|{_AMOUNT} ?([^\w\s]| [^\W\d]{{1,4}})"
_MORE_THAN_SIZES = 100
_LIKE_A_CODE = r"0[0-9][0-9.]*|[A-Za-z]+-?[0-9][A-Za-z0-9.]*|[0-9.]+[A-Za-z][A-Za-z0-9]*"


@dataclass(frozen=True)
class Text:
    name: str
    codes: np.ndarray
    """Each row's place among the distinct values; -1 for a blank."""
    text: pd.Series

    def rows(self, is_meant: pd.Series | np.ndarray) -> np.ndarray:
        return np.append(is_meant, False)[self.codes]


def refuse_spoilt(column: Text, spec: JobSpec, layout: Layout) -> None:
    is_time, date_format = column.name == spec.data.time_column, spec.data.csv.date_format
    if is_time and column.text.str.fullmatch(r"[0-3]?\d[0-3]\d(19[7-9]|20[0-4])\d").all():
        message = f"data.timeColumn {column.name!r} looks like dates with the year last, which do not sort as numbers"
        fix = choosing("data.csv.dateFormat", ["%d%m%Y", "%m%d%Y"])[0]
        raise Refusal(Reason.INVALID_DATA, f"{message}; set data.csv.dateFormat.", fix, lambda _: None)
    counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.text))
    if (is_time and date_format) or counts[column.text.str.fullmatch(LIKE_A_DATE)].sum() > counts.sum() / 2:
        choices = [(date_format,)] if date_format else ORDERS
        unread = min((parse_dates(column.text, formats).isna().to_numpy() for formats in choices), key=np.sum)
        # A time column of plain numbers may stand beside other columns' dates.
        if not (unread.all() and column.text.str.isdigit().all()):
            advice = "give their spelling in data.csv.dateFormat (a year of two digits needs it)"
            _refuse(
                column, unread, counts, layout, f"dates, but {counts[unread].sum():,} cannot be read as one", advice
            )
    elif column.name != spec.data.target:
        _refuse_spoilt_numbers(column, counts, layout)


def _refuse_spoilt_numbers(column: Text, counts: np.ndarray, layout: Layout) -> None:
    if not column.text.str.fullmatch(f"{number_pattern()}|{_FORMATTED}|{_WITH_A_UNIT}").any():  # one pass, for ids
        return
    is_number, is_formatted, has_unit, is_code = (
        column.text.str.fullmatch(pattern).to_numpy()
        for pattern in (number_pattern(), _FORMATTED, _WITH_A_UNIT, _LIKE_A_CODE)
    )
    if not (is_text := ~is_number).any() or column.text[is_text].str.fullmatch("0[0-9.]+").all():
        return
    is_amount = is_text & (is_formatted | has_unit)
    if is_formatted.all() or (counts[is_amount].sum() > counts.sum() / 2 and is_amount.sum() > _MORE_THAN_SIZES):
        fault = "numbers with signs or units, or in mixed notations"
        _refuse(column, is_text, np.zeros_like(counts), layout, fault, "save them plainly, as in -1234.5")
    # V57 among diagnoses is a code, and so is "5+" among a few counts.
    is_number = is_number | column.text.str.fullmatch(_AMOUNT).to_numpy()
    is_text, words = ~is_number, counts[~is_number].sum()
    is_stray = words < MIN_CATEGORY_ROWS or column.text[is_text].str.startswith("#").all()
    mostly_rare = counts[is_number & (counts < MIN_CATEGORY_ROWS)].sum() > counts.sum() / 2
    are_words = is_number.sum() >= max(MORE_THAN_CODES, is_text.sum()) and not (is_code & is_text).any()
    if are_words or (counts[is_number].sum() > words and (is_stray or mostly_rare)):
        _refuse(column, is_text, counts, layout, f"numbers, but text in {words:,} of its rows", "correct those cells")


def _refuse(column: Text, is_odd: np.ndarray, counts: np.ndarray, layout: Layout, fault: str, advice: str) -> None:
    """Names the odd words only if each is so common that it can be nobody's own."""
    message = f"Column {column.name!r} holds {fault}, first in {layout.first(column.rows(is_odd))}"
    words = column.text[is_odd]
    if len(words) < MORE_THAN_CODES and counts[is_odd].min() >= MIN_CATEGORY_ROWS and not is_odd.all():
        advice = f"if {listing(words)} means that there is none, list it in data.csv.nullValues; {advice}"
        raise Refusal(Reason.INVALID_DATA, f"{message}; {advice}, {OR_ELSE}.", adding("data.csv.nullValues", *words))
    advice += ", list words that mean a blank in data.csv.nullValues" * bool(counts.any())
    raise Refusal(Reason.INVALID_DATA, f"{message}; {advice}, {OR_ELSE}.", None, adding("data.exclude", column.name))
