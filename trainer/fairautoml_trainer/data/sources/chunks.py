"""Gathers one column from many batches and files. Plain numbers are parsed as they come, as text takes more room."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairautoml_api.spec.csv import CsvSpec

from ...serving.grammar import EXACT_IN_A_FLOAT, NO_NUMBER, POINT_OR_THOUSANDS, TRUTHS, WHOLE, number_pattern, text_of

_NO_NUMBER = pa.array(sorted(NO_NUMBER))
_FEW_ROWS, _FILES_AT_ONCE = 2000, 100
_TEXT = pa.dictionary(pa.int32(), pa.large_string())


def blanks_of(csv: CsvSpec) -> pa.Array:
    return pa.array(["", "\\N", *csv.null_values], pa.large_string())


@dataclass
class Chunks:
    words_are_values: bool
    """Whether NA among numbers names a group, and is no blank."""
    blanks: pa.Array
    """What means a blank in any column."""
    _arrays: list[pa.Array] = field(default_factory=list)
    _words: dict[int, pa.Array] = field(default_factory=dict)
    """The NA and the like of a chunk of numbers, which are values after all if the column turns out to be text."""
    texts: int = 0
    """About how many distinct ones it holds."""
    text_bytes: int = 0
    _waiting: list[pa.Array] = field(default_factory=list)
    """Small files' text. Typing costs as much for a few values as for thousands, so they are typed together."""

    def add(self, array: pa.Array, keep_text: bool = False) -> None:
        may_wait = array.type == pa.string() and not keep_text and len(array) < _FEW_ROWS
        if may_wait:
            self._waiting.append(array)
        if not may_wait or len(self._waiting) >= _FILES_AT_ONCE:
            self._add_waiting()
        if not may_wait:
            self._add(array, keep_text)

    def _add_waiting(self) -> None:
        if waiting := self._waiting:
            self._waiting = []
            self._add(pa.concat_arrays([each.cast(pa.large_string()) for each in waiting]), keep_text=False)

    def _add(self, array: pa.Array, keep_text: bool) -> None:
        if pa.types.is_dictionary(array.type) and len(array.dictionary) > len(array):  # it is a whole row group's
            array = array.dictionary_decode()
        indices = array.indices if pa.types.is_dictionary(array.type) else None
        values, words = _typed(array.dictionary if indices is not None else array, self.blanks, keep_text)
        if words is not None:
            self._words[len(self._arrays)] = words if indices is None else words.take(indices)
        if values.type == pa.large_string():
            values = values.dictionary_encode()
            # A few values come again in each batch, and take no more room for that.
            if len(values.dictionary) > len(array) / 4:
                self.texts += len(values.dictionary)
                self.text_bytes += values.dictionary.nbytes
        self._arrays.append(values if indices is None else values.take(indices))

    def series(self) -> pd.Series:
        """Empties this, so that the table is never held twice."""
        self._add_waiting()
        arrays, words, self._arrays, self._words = self._arrays, self._words, [], {}
        kinds = {array.type for array in arrays if array.null_count < len(array)}
        if kinds == {pa.int64(), pa.float64()} and not any(map(_is_beyond_a_float, arrays)):
            kinds = {pa.float64()}
        if len(kinds) > 1 or kinds == {_TEXT} or (words and (self.words_are_values or not kinds)):
            texts = [_as_text(array, words.get(place)) for place, array in enumerate(arrays)]
            return pa.chunked_array(texts, _TEXT).to_pandas()
        kind = kinds.pop() if kinds else pa.float64()
        joined = pa.chunked_array(
            [a.cast(kind) if a.null_count < len(a) else pa.nulls(len(a), kind) for a in arrays], kind
        )
        # Whole numbers with blanks stay whole, so that long ids stay distinct.
        nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()} if joined.null_count else {}
        return joined.to_pandas(types_mapper=nullable.get)


def _typed(array: pa.Array, blanks: pa.Array, keep_text: bool) -> tuple[pa.Array, pa.Array | None]:
    kind = array.type
    if pa.types.is_boolean(kind) or kind == pa.float64():
        return array, None
    if pa.types.is_floating(kind):  # by way of text, 0.1 stays 0.1, as in a CSV of the same table
        return array.cast(pa.float32()).cast(pa.string()).cast(pa.float64()), None
    if pa.types.is_integer(kind) and kind != pa.uint64():
        return array.cast(pa.int64()), None
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return array.cast(pa.timestamp("us"), safe=False), None
    if pa.types.is_decimal(kind) and kind.scale > 0:
        return array.cast(pa.string()).cast(pa.float64()), None
    if pa.types.is_duration(kind):
        return array.cast(pa.duration("us"), safe=False), None
    if isinstance(kind, pa.BaseExtensionType) or "binary" in str(kind):  # as a caller's frame would hold them
        array = pa.array([None if pd.isna(each) else text_of(each) for each in array.to_pandas()], pa.large_string())
    text = pc.utf8_trim_whitespace(array.cast(pa.large_string()))
    text = pc.if_else(pc.is_in(text, blanks), None, text)
    return (text, None) if keep_text else _parsed(text)


def _parsed(text: pa.Array) -> tuple[pa.Array, pa.Array | None]:
    is_word = pc.is_in(pc.ascii_lower(text), _NO_NUMBER)
    has_words = pc.any(is_word).as_py()
    rest = pc.if_else(is_word, None, text) if has_words else text
    words = pc.if_else(is_word, text, None).dictionary_encode() if has_words else None
    if _all_match(rest, WHOLE):
        try:
            return rest.cast(pa.int64()), words
        except pa.ArrowInvalid:  # codes that no float holds exactly
            return text, None
    # 1.234 may be a thousand and more. Only the whole table can tell, so it stays text until then.
    if _all_match(rest, number_pattern()) and not _all_match(rest, f"{POINT_OR_THOUSANDS}|[-+]?[0-9]{{1,3}}"):
        is_huge = pc.greater_equal(pc.abs(floats := rest.cast(pa.float64())), EXACT_IN_A_FLOAT)
        has_long_codes = pc.any(pc.match_substring_regex(rest.filter(is_huge), f"^({WHOLE})$")).as_py()
        return (text, None) if has_long_codes else (floats, words)
    if _all_match(rest, f"(?i:{'|'.join(TRUTHS[0])})"):
        return rest.cast(pa.bool_()), words
    return text, None


def _all_match(text: pa.Array, pattern: str) -> bool:
    """The first few values settle it for most columns that do not."""
    matches = (pc.match_substring_regex(each, f"^({pattern})$") for each in (text[:20], text))
    return all(pc.all(each, min_count=0).as_py() for each in matches)


def _is_beyond_a_float(array: pa.Array) -> bool:
    return array.type == pa.int64() and bool((np.abs(array.drop_null().to_numpy()) > EXACT_IN_A_FLOAT).any())


def _as_text(array: pa.Array, words: pa.Array | None) -> pa.Array:
    if array.type == _TEXT:
        return array
    if pa.types.is_duration(array.type):  # which Arrow would write without its unit
        array = pa.array(array.to_pandas().map(str, na_action="ignore"), pa.large_string(), from_pandas=True)
    text = array.cast(pa.large_string())
    return (text if words is None else pc.coalesce(words.cast(pa.large_string()), text)).dictionary_encode()
