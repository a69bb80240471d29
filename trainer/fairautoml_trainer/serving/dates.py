"""Dates and durations in the spellings that can mean only one thing, and the numbers that stand for them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

_ISO = r"\d{4}-\d\d?-\d\d?([T ]\d.*)?"
_UNMISTAKABLE = (
    *("%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%d.%m.%Y", "%d. %m. %Y"),
    *("%d %b %Y", "%d-%b-%Y", "%d%b%Y", "%d %B %Y", "%b %d %Y", "%b %d, %Y", "%B %d, %Y"),
)
_TIMES_OF_DAY = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", ":%H:%M:%S", " %I:%M %p", " %I:%M%p", " %I:%M:%S %p")
_ALL_BUT_MARKS = r"[0-9A-Za-z%\s]"
# Only a spelling with a text's own punctuation is worth trying on it.
_BY_MARKS: dict[str, list[str]] = {}
for _spelling in (date + time for time in _TIMES_OF_DAY for date in _UNMISTAKABLE):
    _BY_MARKS.setdefault(re.sub(_ALL_BUT_MARKS, "", _spelling), []).append(_spelling)
# Spreadsheets count days from here, so a date that one has saved as a number is the same value.
_DAY_ZERO = np.datetime64("1899-12-30", "us")
_SECONDS = r"\d+(?:\.\d+)?"
# As pandas and Python write a duration, which takes in a time of day; and as ISO 8601 does.
_DURATIONS = (
    rf"(?P<days>-?\d+) days?|(?:(?P<whole>-?\d+) days?,? \+?)?(?P<hours>\d+):(?P<minutes>[0-5]\d)"
    rf"(?::(?P<seconds>{_SECONDS}))?(?: ?(?P<half>[AaPp])[Mm])?",
    rf"P(?P<days>-?\d+)DT(?P<hours>\d+)H(?P<minutes>\d+)M(?P<seconds>{_SECONDS})S",
)


def parse_dates(text: pd.Series, formats: Sequence[str] = ()) -> pd.Series:
    """In UTC, and NaT where no spelling fits. `formats` are tried first."""
    moments = pd.Series(pd.NaT, text.index, "datetime64[us]")
    # pandas would read "today" from the clock, and beside nanoseconds no year after 2262.
    text = text[text.str.contains("[0-9]")].str.removesuffix(" UTC")
    if text.str.contains(r"\.[0-9]{7}").any():
        text = text.str.replace(r"(:[0-9]{2}\.[0-9]{6})[0-9]+", r"\1", regex=True)
    given = [date + time for date in formats for time in _TIMES_OF_DAY[: 1 if "%H" in date or "%I" in date else None]]
    for spelling in (*given, "ISO8601"):
        if len(text):
            found = _parsed(text, spelling)
            moments[found.index], text = found, text.drop(found.index)
    for marks, left in text.groupby(text.str.replace(_ALL_BUT_MARKS, "", regex=True)) if len(text) else ():
        for spelling in _BY_MARKS.get(str(marks), ()):
            found = _parsed(left, spelling)
            moments[found.index], left = found, left.drop(found.index)
    return moments


def _parsed(text: pd.Series, spelling: str) -> pd.Series:
    if spelling == "ISO8601":
        text = text[text.str.fullmatch(_ISO)]
    elif width := digits_of(spelling):  # a reader that took them for numbers has dropped the leading zero
        text = text[text.str.len() >= width - 1].str.zfill(width)
    return in_utc(pd.to_datetime(text, format=spelling, errors="coerce", utc=True)).dropna()


def digits_of(date_format: str) -> int:
    """How many a format such as %d%m%Y has; 0 if it has anything else."""
    return len(date_format) + 2 * date_format.count("Y") if re.fullmatch("(%[YymdHMS]){2,}", date_format) else 0


def in_utc(moments: pd.Series) -> pd.Series:
    return (moments.dt.tz_convert(None) if moments.dt.tz else moments).astype("datetime64[us]")


def day_numbers(moments: pd.Series) -> np.ndarray:
    return (in_utc(moments).to_numpy().astype("datetime64[ms]") - _DAY_ZERO) / np.timedelta64(1, "D")


def date_of(day_number: float) -> str:
    moment = pd.Timestamp(_DAY_ZERO + np.timedelta64(round(day_number * 86400), "s"))
    return str(moment).removesuffix(" 00:00:00")


def parse_durations(text: pd.Series) -> pd.Series:
    """NaT where no spelling fits. A time of day is the time since midnight."""
    seconds = pd.Series(np.nan, text.index)
    for pattern in _DURATIONS:
        parts = text[seconds.isna()].str.extract(f"^(?:{pattern})$").dropna(how="all")
        counts = parts.reindex(columns=["days", "whole", "hours", "minutes", "seconds"]).astype(float).fillna(0)
        if "half" in parts:
            counts.hours = counts.hours.where(parts.half.isna(), counts.hours % 12 + 12 * parts.half.isin(["P", "p"]))
        seconds[parts.index] = counts @ [86400, 86400, 3600, 60, 1]
    return (seconds.where(seconds.abs() < 1e12) * 1e6).round().astype("timedelta64[us]")
