"""What training decided about each column. Under it a value has one meaning whatever stands beside it, or is refused.

`typed` gives a column's values, to the reader and to the served model alike, and `encode` what a learner reads.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd

from .dates import date_of, digits_of, in_utc, parse_dates, parse_durations
from .grammar import POINT_OR_THOUSANDS, TRUTHS, as_numbers, distinct_text, is_numeric, parse_numbers, spell

_MILLISECONDS_A_DAY = 86_400_000
# As seconds these would be after the year 5000, and as microseconds before March 1973.
_ONLY_AS_MILLISECONDS = 1e11, 1e14
Read = TypeVar("Read")


class Unreadable(ValueError):
    """Its text names the column, and never a value."""


@dataclass
class Column:
    name: str
    blanks: list[str] = field(default_factory=list)
    """The spec's words for a blank."""

    def typed(self, cells: pd.Series) -> pd.Series:
        return self._read(cells, self._typed)

    def _read(self, cells: pd.Series, reader: Callable[[pd.Series], Read]) -> Read:
        try:
            return reader(without_blanks(cells, self.blanks))
        except Unreadable:
            raise
        except (ValueError, TypeError, AttributeError, OverflowError):  # whose text may quote a value
            raise self._refusal("must hold one plain value in each row") from None

    def encode(self, cells: pd.Series) -> np.ndarray:
        raise NotImplementedError

    def made_up(self) -> list[Any]:
        """Cells that are nobody's, as JSON values."""
        raise NotImplementedError

    def _typed(self, cells: pd.Series) -> pd.Series:
        raise NotImplementedError

    def _refusal(self, fault: str) -> Unreadable:
        return Unreadable(f"Column {self.name!r} {fault}.")


@dataclass
class Quantity(Column):
    origin: float = 0.0
    """Taken off first where the learners' 32 bits could not tell the values apart, as with 20240115 and 20240116."""
    _usual: ClassVar[float] = 0

    def encode(self, cells: pd.Series) -> np.ndarray:
        if self.origin and cells.dtype.kind == "f" and cells.dtype.itemsize < 8:
            raise self._refusal("needs more digits than a 32-bit float has")
        return self.scaled(self.typed(cells))

    def scaled(self, typed: pd.Series) -> np.ndarray:
        with np.errstate(over="ignore"):
            values = (as_numbers(typed) - self.origin).astype(np.float32)
        return np.where(np.isfinite(values), values, np.nan)

    def made_up(self) -> list[Any]:
        steps = 1, 2, 0, -1, 5, 30, 200, 1000, 10_000, 100_000
        return [*(self.cell(round(self.origin or self._usual) + step) for step in steps), None]

    def cell(self, number: float) -> Any:
        raise NotImplementedError


@dataclass
class Number(Quantity):
    decimal: str | None = None
    """The training table's mark, if its numbers were not plain."""
    bare_thousands: bool | None = None
    """Beside a decimal comma, whether the table wrote 1234 as 1.234, which a CSV reader takes for a fraction."""
    is_boolean: bool = False

    def _typed(self, cells: pd.Series) -> pd.Series:
        if is_numeric(cells) and cells.dtype.kind not in "Mm":
            if self.bare_thousands and cells.dtype.kind == "f":
                self._refuse_points(as_numbers(cells))
            return cells
        codes, text, is_text = distinct_text(cells)
        values = parse_numbers(text)
        if self.bare_thousands:
            self._refuse_points(values[~is_text & text.str.contains(".", regex=False)].to_numpy())
        elif self.bare_thousands is not None and text[is_text].str.fullmatch(POINT_OR_THOUSANDS).any():
            raise self._refusal("had decimal commas in training, so a point before three digits is ambiguous")
        if self.decimal:
            values = parse_numbers(text, self.decimal).where(is_text).fillna(values)
        if values.isna().any():
            truths = {
                word: truth for pair in TRUTHS[: None if self.is_boolean else 1] for truth, word in enumerate(pair)
            }
            values = values.fillna(text.str.lower().map(truths).astype(float))
        if values.isna().any():
            raise self._refusal(f"held {'true and false' if self.is_boolean else 'numbers'} in training, but not here")
        return by_row(values, codes, cells)

    def _refuse_points(self, floats: np.ndarray) -> None:
        sizes = np.abs(floats)
        if ((sizes >= 1) & (sizes < 1000) & np.isclose(sizes, sizes.round(3), rtol=1e-12, atol=0)).any():
            raise self._refusal("had points between its thousands in training; send text, or whole numbers alone")

    def cell(self, number: float) -> Any:
        return str(number).replace(".", self.decimal or ".") if number % 1 or abs(number) > 1e15 else int(number)


@dataclass
class Date(Quantity):
    formats: list[str] = field(default_factory=list)
    """The training table's, which are read beside those that can mean only one thing."""
    _usual = 36_891

    def _typed(self, cells: pd.Series) -> pd.Series:
        if is_numeric(cells) and cells.dtype.kind == "M":
            return in_utc(cells)
        codes, text, _ = distinct_text(cells)
        if any(map(digits_of, self.formats)):  # beside a blank, a caller's reader has made floats of them
            text = text.map(spell)
        if (moments := parse_dates(text, self.formats)).isna().any():
            # pandas writes a date into JSON as milliseconds since 1970.
            counts = parse_numbers(text)
            is_sure = counts.abs().between(*_ONLY_AS_MILLISECONDS) | (counts % _MILLISECONDS_A_DAY == 0)
            moments = moments.fillna(counts.where(is_sure & (counts.abs() < 1e15)).round().astype("datetime64[ms]"))
        if moments.isna().any():
            raise self._refusal("held dates in training; write them as in 2024-01-31")
        return by_row(moments, codes, cells)

    def cell(self, number: float) -> Any:
        return date_of(number)


@dataclass
class Duration(Quantity):
    """Or a time of day. A bare number is refused, as it has no unit."""

    def _typed(self, cells: pd.Series) -> pd.Series:
        if is_numeric(cells) and cells.dtype.kind == "m":
            return cells
        codes, text, _ = distinct_text(cells)
        if (durations := parse_durations(text)).isna().any():
            raise self._refusal("held durations or times of day in training; write them as in 14:30:00 or P2DT3H0M0S")
        return by_row(durations, codes, cells)

    def cell(self, number: float) -> Any:
        return str(pd.Timedelta(seconds=number))


def by_row(distinct: pd.Series, codes: np.ndarray, cells: pd.Series) -> pd.Series:
    return pd.Series(distinct.array.take(codes, allow_fill=True), cells.index, name=cells.name)


def without_blanks(cells: pd.Series, blanks: list[str]) -> pd.Series:
    """-999 is a blank as a number too, and 9999-12-31 as a date."""
    if not blanks or cells.dtype.kind in "bm":
        return cells
    words, figures, moments = _meanings(tuple(blanks))
    if not is_numeric(cells):
        codes, distinct = pd.factorize(cells)
        is_blank = np.array([*(spell(each) in words for each in distinct.tolist()), False])[codes]
    elif cells.dtype.kind == "M":
        is_blank = np.isin(in_utc(cells), moments)
    else:
        is_blank = np.isin(as_numbers(cells), figures.astype(np.float32) if cells.dtype == np.float32 else figures)
    if not is_blank.any():
        return cells
    # Whole numbers stay whole, so that long codes stay distinct.
    return (cells.convert_dtypes() if cells.dtype.kind in "iu" else cells).mask(is_blank)


@cache
def _meanings(blanks: tuple[str, ...]) -> tuple[set[str], np.ndarray, np.ndarray]:
    words = pd.Series(blanks, dtype="str")
    return set(map(spell, blanks)), parse_numbers(words).dropna().to_numpy(), parse_dates(words).dropna().to_numpy()


def encode(features: list[Column], frame: pd.DataFrame) -> np.ndarray:
    matrix = np.empty((len(frame), len(features)), dtype=np.float32)
    for index, feature in enumerate(features):
        matrix[:, index] = feature.encode(frame[feature.name])
    return matrix
