"""A column of categories. A caller's reader may have made 2134 of 02134, or a blank of NA: that is undone where
only one category can be meant, and refused where several can."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .dates import parse_durations
from .grammar import BLANK_TO_PANDAS, EXACT_IN_A_FLOAT, TRUTHS, casefold, number_of, spell, text_of
from .schema import Column

_LEADING_ZEROS = re.compile(r"^([-+]?)0+(?=[0-9])")
_DATE = re.compile(r"\d{4}-\d\d-\d\d( .*)?")
_DURATION = re.compile(r"P-?\d+DT.*|-?\d+( days?.*|:\d\d.*)")
Meaning = tuple[str, object]
"""A kind of value, and which one."""


@dataclass
class Category(Column):
    """Codes follow `categories`. Rare and new values share the next code, and a blank is NaN."""

    categories: list[str] = field(default_factory=list)
    blank_means: list[str] = field(default_factory=list)
    """The categories, such as NA, that a blank can only stand for, as the training table had no blanks."""

    def encode(self, cells: pd.Series) -> np.ndarray:
        places, names = self._read(cells, self._names)
        codes = [np.nan if name is None else self._codes.get(casefold(name), len(self.categories)) for name in names]
        return np.array(codes, np.float32)[places]

    def made_up(self) -> list[Any]:
        return [*self.categories, "other", *[None] * (len(self.blank_means) < 2)]

    def _typed(self, cells: pd.Series) -> pd.Series:
        places, names = self._names(cells)
        return pd.Series(pd.Categorical(pd.Series(names, dtype=object)).take(places), cells.index, name=cells.name)

    def _names(self, cells: pd.Series) -> tuple[np.ndarray, list[str | None]]:
        """Each row's place in a list of names, whose last stands for a blank."""
        places, distinct = pd.factorize(cells.array)
        return places, [*map(self._name_of, distinct.tolist()), self._blank() if (places < 0).any() else None]

    def _name_of(self, value: object) -> str | None:
        text, is_text = text_of(value), isinstance(value, str | bytes)
        if not text or (text in BLANK_TO_PANDAS and text not in self._words):
            return self._blank()
        for spelling in (text, spell(text)) if is_text else ():
            if (code := self._codes.get(casefold(spelling))) is not None:
                return self.categories[code]
        meaning = self._meaning(text)
        if meaning[0] == "rounded" and self._has_long_codes:
            raise self._refusal("held long codes in training, which have lost digits here; send them as text")
        if not is_text and meaning[0] not in self._kinds:
            raise self._refusal("held other kinds of value in training; send it as text")
        alike = self._by_meaning.get(meaning, [])
        if len(alike) > 1 and not is_text:
            alike = [name for name in alike if _without_zeros(name) == spell(text)] or alike
            if len(alike) > 1:
                raise self._refusal("has codes that are one number, as 1.1 and 1.10 are; send them as text in JSON")
        return alike[0] if len(alike) == 1 else text

    def _blank(self) -> str | None:
        if len(self.blank_means) > 1:
            raise self._refusal("has several values that CSV reads as a blank, and had no blank; send them in JSON")
        return next(iter(self.blank_means), None)

    def _meaning(self, text: str) -> Meaning:
        spelling = _without_zeros(text)
        if (number := self._truths.get(spelling.lower(), number_of(spelling))) is not None and number == number:
            if abs(number) < EXACT_IN_A_FLOAT and number % 1 == 0:
                return "number", int(number)
            if spelling.lstrip("-").isdigit():
                return "number", spelling
            with np.errstate(over="ignore"):  # JSON and CSV keep a fraction to about this many digits
                return "number" if abs(number) < EXACT_IN_A_FLOAT else "rounded", float(np.float32(number))
        if _DURATION.fullmatch(text) and pd.notna(duration := parse_durations(pd.Series([text]))[0]):
            return "duration", duration
        return "date" if _DATE.fullmatch(spelling) else "text", casefold(spelling)

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {casefold(category): code for code, category in enumerate(self.categories)}

    @cached_property
    def _words(self) -> set[str]:
        meant = set(map(casefold, self.blank_means))
        return {word for word in BLANK_TO_PANDAS if word in self.categories or casefold(word) in meant}

    @cached_property
    def _truths(self) -> dict[str, float]:
        """N is false beside Y, and not beside S, E and W."""
        has_a_pair = any(set(pair) <= self._codes.keys() for pair in TRUTHS)
        return {word: truth for pair in TRUTHS * has_a_pair for truth, word in enumerate(pair)}

    @cached_property
    def _by_meaning(self) -> dict[Meaning, list[str]]:
        found = defaultdict(list)
        for category in self.categories:
            found[self._meaning(category)].append(category)
        return dict(found)

    @cached_property
    def _kinds(self) -> set[str]:
        kinds = {kind for kind, _ in self._by_meaning} | {"text"}
        return kinds | {"number", "rounded"} if kinds & {"number", "rounded"} else kinds

    @cached_property
    def _has_long_codes(self) -> bool:
        return any(kind == "number" and isinstance(which, str) for kind, which in self._by_meaning)


def _without_zeros(text: str) -> str:
    return spell(text if _DATE.match(text) else _LEADING_ZEROS.sub(r"\1", text))
