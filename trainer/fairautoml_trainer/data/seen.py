"""What is stored with a model to prove, of a later table's rows, which it never saw.

It holds a mark for each row: the start of its identity, which says nothing of its outcome, its groups or its id.
"""

import io
import json
from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np
import pandas as pd

from fairautoml_api.spec import JobSpec

from ..serving.bits import float_bits, mix, unit_interval
from ..serving.grammar import as_numbers, casefold, is_numeric
from .dataset import Dataset
from .hashing import BLANK_WORD
from .identity import contents_of, id_words, identities
from .split import drawn_scheme, hashes_of_people
from .twins import dealt_again

FORMAT_VERSION = 1
# So a row that was not in the table has a mark of one that was by a chance of one in a thousand.
_SPARE_BITS = 10
_BEYOND_CHANCE = 10 / 2**_SPARE_BITS
_MARKS = "seen", "audited", "past"
_FEW_BESIDE_THE_NEW = 0.1
_NO_MARKS = np.zeros(0, np.uint64)


@dataclass(frozen=True)
class Arrivals:
    """For each row of a later table."""

    is_new: np.ndarray
    """Whether the model's own table lacked it."""
    is_past: np.ndarray
    """Whether the model took it to be from before a shift."""
    is_fitted: np.ndarray
    is_certain: bool
    """Not if many are a guess among twins; nor if many of its rows are gone, which may be those, corrected."""


@dataclass(frozen=True)
class SeenRows:
    fingerprint: str = ""
    scheme: str = ""
    columns: list[str] = field(default_factory=list)
    bits: int = 64
    by_person: tuple[str, int, float] | None = None
    """The id column, the seed and the audit's share, if those drew the audit."""
    until: tuple[str, float] | None = None
    """The time column, and the latest time that it saw."""
    since: float | None = None
    """The time of a shift of the population."""
    seen: np.ndarray = field(default_factory=_NO_MARKS.copy)
    audited: np.ndarray = field(default_factory=_NO_MARKS.copy)
    past: np.ndarray = field(default_factory=_NO_MARKS.copy)
    """Those from before a shift of the population, seen or not."""

    @classmethod
    def of(cls, dataset: Dataset, spec: JobSpec) -> Self:
        split, data = dataset.split, spec.data
        bits, seen = (
            len(split.identities).bit_length() + _SPARE_BITS,
            np.concatenate([split.train, split.validation, split.earlier]),
        )
        marks = (np.sort(split.identities[rows] >> np.uint64(64 - bits)) for rows in (seen, split.audit, split.past))
        until = since = None
        if data.time_column:
            times = as_numbers(dataset.rows.frame[data.time_column])
            until = data.time_column, float(times[seen].max())
            since = float(np.delete(times, split.past).min()) if len(split.past) else None
        by_person = (
            (data.id_column, data.split.seed, data.split.audit) if data.id_column and data.drawn_audit_share else None
        )
        return cls(dataset.fingerprint, split.scheme, split.columns, bits, by_person, until, since, *marks)

    def to_bytes(self) -> bytes:
        facts = {each.name: getattr(self, each.name) for each in fields(self)}
        steps = {name: np.diff(facts.pop(name), prepend=np.uint64(0)) for name in _MARKS}  # packs well
        np.savez_compressed(file := io.BytesIO(), facts=json.dumps(facts | {"formatVersion": FORMAT_VERSION}), **steps)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, scheme: str, spec: JobSpec) -> Self | None:
        """Reads a model's record. For one of format 1, which has none, only a split by person is proof."""
        if not content:
            data = spec.data
            if data.id_column and data.drawn_audit_share and scheme == drawn_scheme(data, casefold(data.id_column), 1):
                return cls(by_person=(data.id_column, data.split.seed, data.split.audit))
            return None
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            facts = json.loads(stored["facts"].item())
            if facts.pop("formatVersion") != FORMAT_VERSION:
                return None
            return cls(**facts, **{name: stored[name].cumsum() for name in _MARKS if name in stored})

    def is_enough(self, never_seen: int, at_hand: int) -> bool:
        """Whether so many rows make a fair trial: half as many as it was audited on, or as there are."""
        return 2 * never_seen >= min(len(self.audited) or at_hand, at_hand)

    def never_seen(self, dataset: Dataset, spec: JobSpec, all_are_new: bool = False) -> np.ndarray:
        """For each row, whether that is certain. A row that it cannot find may be one that it saw, since corrected:
        so that is new only if no seen row is missing, or by its id or time, or if the user says that all are."""
        frame, split = dataset.rows.frame, dataset.split
        if (self.fingerprint, self.scheme) == (dataset.fingerprint, split.scheme):  # where no mark can mislead
            return np.isin(np.arange(len(frame)), split.audit)
        named = {casefold(name): name for name in frame.columns}
        by_marks = is_recognised = np.zeros(len(frame), bool)
        if found := self._marks_in(dataset, spec):
            contents, marks = found
            is_seen = marks.isin(self.seen).to_numpy()
            by_marks = ~is_seen if pd.Series(self.seen).isin(marks).all() else ~is_seen & marks.isin(self.audited)
            # Ids may have been dealt again, and times stamped again. Among twins, the marks cannot say which is which.
            if (is_itself := is_seen & ~pd.Series(contents).duplicated(keep=False).to_numpy()).mean() > _BEYOND_CHANCE:
                is_recognised = is_itself
        if all_are_new:
            return ~is_recognised
        if self.by_person and (name := named.get(casefold(self.by_person[0]))):
            ids, (_, seed, share) = id_words(frame[name]), self.by_person
            was_kept_apart = unit_interval(hashes_of_people(ids, seed)) < share
            return np.where(ids == BLANK_WORD, by_marks, was_kept_apart & ~is_recognised)
        if self.until and (name := named.get(casefold(self.until[0]))) and is_numeric(frame[name]):
            return np.asarray(by_marks | ((as_numbers(frame[name]) > self.until[1]) & ~is_recognised))
        return np.asarray(by_marks)

    def arrivals(self, dataset: Dataset, spec: JobSpec) -> Arrivals | None:
        """None if neither their columns nor their times can tell the rows."""
        frame, name, found = dataset.rows.frame, spec.data.time_column, self._marks_in(dataset, spec)
        until = self.until[1] if name and self.until and casefold(self.until[0]) == casefold(name) else None
        times, since = as_numbers(frame[name]) if name else np.zeros(len(frame)), self.since or -np.inf
        if not found:
            return None if until is None else Arrivals(times > until, times < since, times <= until, is_certain=True)
        (contents, marks), known = found, pd.Series(np.unique(np.concatenate([self.seen, self.audited, self.past])))
        alike, by_chance = mix(contents, float_bits(times)), mix(dataset.split.identities, np.uint64(2))
        is_new, is_guess = dealt_again(~marks.isin(known).to_numpy(), alike, by_chance)
        is_past, _ = dealt_again(marks.isin(self.past).to_numpy(), alike, by_chance)
        is_past &= _BEYOND_CHANCE < is_past.mean() < 1 - _BEYOND_CHANCE  # not in a table from before the shift
        is_fitted = marks.isin(self.seen).to_numpy()
        if until is not None:  # a corrected row loses its mark, and keeps its time
            return Arrivals(is_new & (times >= until), is_past | (times < since), is_fitted, is_certain=True)
        doubtful = (~known.isin(marks)).sum() + is_guess.sum()
        return Arrivals(is_new, is_past, is_fitted, not is_new.any() or doubtful <= _FEW_BESIDE_THE_NEW * is_new.sum())

    def _marks_in(self, dataset: Dataset, spec: JobSpec) -> tuple[np.ndarray, pd.Series] | None:
        """Each row's contents and mark, if the table has the columns that they were made from."""
        frame = dataset.rows.frame
        named = {casefold(name): name for name in frame.columns}
        if not self.columns or any(casefold(name) not in named for name in self.columns):
            return None
        contents = contents_of(frame, (named[casefold(name)] for name in self.columns))
        return contents, pd.Series(identities(contents, frame, spec, dataset.rows.layout) >> np.uint64(64 - self.bits))
