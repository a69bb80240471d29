"""What a cell's text means, to the reader and to the served model alike. The patterns suit `re` and Arrow's RE2."""

import ast
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from .dates import day_numbers

EXACT_IN_A_FLOAT = 2**53
_OTHER_MARK = {".": ",", ",": "."}
_SPACES = " '\u00a0\u202f\u2019"
WHOLE = "[-+]?(0|[1-9][0-9]*)"
"""No leading zeros: 007 is a code."""
POINT_OR_THOUSANDS = r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}"
TRUTHS = (("false", "true"), ("f", "t"), ("no", "yes"), ("n", "y"))
BLANK_TO_PANDAS = {"NA", "N/A", "n/a", "#N/A", "#NA", "#N/A N/A", "<NA>", "NULL", "null", "None", "NaN", "nan"}
BLANK_TO_PANDAS |= {"-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
"""MLflow's server reads CSV with pandas, so in a request these arrive as blanks."""
NO_NUMBER = {
    "",
    "?",
    "-",
    "--",
    ".",
    "\\n",
    "nat",
    "0000-00-00",
    "0000-00-00 00:00:00",
    *map(str.lower, BLANK_TO_PANDAS),
}
"""How R, SAS, SQL and spreadsheets write a missing number or date. Among words, these are values."""


def number_pattern(decimal: str | None = None) -> str:
    """A plain number; or with `decimal`, one with that mark and perhaps marks between its thousands."""
    whole, mark = "0|[1-9][0-9]*", decimal or "."
    if decimal:
        whole += f"|[1-9][0-9]{{0,2}}(([{_OTHER_MARK[mark]}][0-9]{{3}})+|([{_SPACES}][0-9]{{3}})+)"
    sign = "[-+\u2212]" if decimal else "[-+]"
    return f"{sign}?((({whole})([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]+)?|(?i:inf|infinity))"


_NUMBER, _WHOLE = re.compile(number_pattern()), re.compile(WHOLE)
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:?\d\d)?)?")
_MOST_DIGITS = 1000


def parse_numbers(text: pd.Series, decimal: str | None = None) -> pd.Series:
    """NaN where the text is no number in that notation."""
    digits = text.where(text.str.fullmatch(number_pattern(decimal)))
    if decimal:
        digits = digits.str.replace(f"[{_OTHER_MARK[decimal]}{_SPACES}]", "", regex=True)
        digits = digits.str.replace(decimal, ".").str.replace("\u2212", "-")
    return digits.astype(np.float64)


def number_of(spelling: str) -> float | None:
    """The number that a spelling stands for: NaN for a blank, None for text."""
    if spelling.lower() in NO_NUMBER:
        return math.nan
    if spelling in TRUTHS[0]:
        return float(TRUTHS[0].index(spelling))
    return float(spelling) if _NUMBER.fullmatch(spelling) else None


def text_of(value: object) -> str:
    """As it was written, without padding; "" for a blank. Bytes are their text, also as pandas writes them: b'text'."""
    text = str(value).strip()
    if text.startswith(("b'", 'b"')):
        with suppress(ValueError, SyntaxError, AttributeError):  # bytes that are no text stay as Python spells them
            text = (value if isinstance(value, bytes) else ast.literal_eval(text)).decode().strip()
    return "" if text == "\\N" else unicodedata.normalize("NFC", text)


def spell(value: object) -> str:
    """1, 1.0 and " 1" are all "1"; True and "TRUE" are "true"; times are in UTC, less any 00:00:00; a blank is ""."""
    text = text_of(value)
    if _ISO_MOMENT.fullmatch(text):
        with suppress(ValueError, OverflowError):  # 0000-00-00 stays text
            moment = datetime.fromisoformat(text)
            in_utc = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
            return str(in_utc).removesuffix(" 00:00:00")
    if text.lower() in TRUTHS[0]:
        return text.lower()
    if _WHOLE.fullmatch(text) and len(text) < _MOST_DIGITS:
        return str(int(text))
    if _NUMBER.fullmatch(text):
        number = float(text)
        return str(int(number)) if number.is_integer() and abs(number) < EXACT_IN_A_FLOAT else repr(number)
    return text


def casefold(spelling: str) -> str:
    """Equal for names and values that differ only in case, in spacing, or in the width of their letters."""
    return " ".join(unicodedata.normalize("NFKC", spelling).casefold().split())


def spellings(column: pd.Series, spelling: Callable[[object], str] = spell) -> tuple[np.ndarray, list[str]]:
    """Each row's position in the column's distinct values, in their commonest spellings. The first is the blank."""
    codes, distinct = pd.factorize(column)
    spelled = [*map(spelling, distinct.tolist()), ""]  # factorize gives a missing value the code -1
    keys = list(map(casefold, spelled))
    shown = dict(zip(keys, spelled, strict=True))
    if len(shown) < len(set(spelled)):
        counts: Counter[str] = Counter()
        for each, count in zip(spelled, np.bincount(codes % len(spelled), minlength=len(spelled)), strict=True):
            counts[each] += count
        shown = {casefold(each): each for each in sorted(counts, key=lambda each: (counts[each], each))}
    position = {key: index for index, key in enumerate(sorted(shown))}
    return np.array([position[key] for key in keys])[codes], [shown[key] for key in position]


def distinct_text(column: pd.Series) -> tuple[np.ndarray, pd.Series, np.ndarray]:
    """For numbers and dates: each row's place among the distinct values (-1 for a blank, NA and the like), their
    text, and which of them were given as text."""
    codes, distinct = pd.factorize(column)
    distinct = (
        pd.Series(np.asarray(distinct)) if isinstance(distinct.dtype, pd.CategoricalDtype) else pd.Series(distinct)
    )
    if isinstance(distinct.dtype, pd.StringDtype):
        text, is_text = distinct.astype("str").str.strip(), np.ones(len(distinct), bool)
        text = text.mask(is_bytes := text.str.startswith("b'"), text[is_bytes].map(text_of))
    else:
        text = pd.Series(list(map(text_of, distinct)), dtype="str")
        is_text = np.array([isinstance(value, str | bytes) for value in distinct], bool)
    is_filled = ~text.str.lower().isin(NO_NUMBER).to_numpy()
    places = np.append(np.where(is_filled, is_filled.cumsum() - 1, -1), -1).astype(np.int32)
    return places[codes], text[is_filled].reset_index(drop=True), is_text[is_filled]


def is_numeric(column: pd.Series) -> bool:
    """Dates, durations and booleans count."""
    return column.dtype.kind in ("biuf" if isinstance(column.dtype, pd.ArrowDtype) else "biufMm")


def as_numbers(column: pd.Series) -> np.ndarray:
    """A numeric column as floats, with NaN for blanks: dates in days and durations in seconds, to the millisecond
    that JSON keeps."""
    if column.dtype.kind == "m":
        return column.dt.floor("ms").dt.total_seconds().to_numpy()
    return day_numbers(column) if column.dtype.kind == "M" else column.to_numpy(np.float64, na_value=np.nan)


def numbers(column: pd.Series) -> np.ndarray | None:
    """Any column as floats, or None if it holds more than plain numbers."""
    if is_numeric(column):
        return as_numbers(column)
    codes, distinct = spellings(column)
    parsed = [number_of(spelling) for spelling in distinct]
    return None if None in parsed else np.array(parsed, dtype=np.float64)[codes]
