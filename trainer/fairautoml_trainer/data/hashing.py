"""Hashes of rows that depend on their values alone: not on a column's type, nor on how a file spelled them."""

import hashlib
import json

import numpy as np
import pandas as pd

from ..serving.bits import float_bits, mix
from ..serving.grammar import EXACT_IN_A_FLOAT, as_numbers, casefold, is_numeric, number_of, spell

_SCALE_BY_EXPONENT = np.array([float(10 ** min(max(7 - int((e - 1023) * 0.30103 // 1), 0), 300)) for e in range(2048)])
# Computed values often end in a 5, give or take their last bit, and must all round one way.
_JUST_OVER_A_HALF = 0.5000317
BLANK_WORD = float_bits(np.array([np.nan]))[0]


def fingerprint(frame: pd.DataFrame, roles: np.ndarray | None = None) -> str:
    """The same for the same rows, in any order and any format. `roles` tell which came in files of their own."""
    rows = np.zeros(len(frame), dtype=np.uint64)
    for name in sorted(frame.columns, key=casefold):
        rows = mix(rows, words_of(frame[name]))
    if roles is not None and roles.any():
        rows = mix(rows, roles.astype(np.uint64))
    return digest(np.sort(rows), sorted(map(casefold, frame.columns)))


def digest(hashes: np.ndarray, context: object = None) -> str:
    return hashlib.sha256(json.dumps(context).encode() + hashes.astype("<u8").tobytes()).hexdigest()


def word_of(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def _bits(values: np.ndarray) -> np.ndarray:
    """A fraction counts to about 8 digits, as for a model, since R and Excel save fewer than pandas does."""
    is_whole = values == np.floor(values)
    if is_whole.all():
        return float_bits(values)
    scales = _SCALE_BY_EXPONENT[(values.view(np.int64) >> 52) & 0x7FF]
    return float_bits(np.where(is_whole, values, np.floor(values * scales + _JUST_OVER_A_HALF) / scales))


def words_of(column: pd.Series) -> np.ndarray:
    """64 bits for each value."""
    if is_numeric(column):
        values = as_numbers(column)
        if not (np.abs(values) >= EXACT_IN_A_FLOAT).any():
            # Block by block, which stays in the processor's cache.
            return np.concatenate([_bits(block) for block in np.array_split(values, len(values) // 2**15 + 1)])
    codes, distinct = pd.factorize(column.map(str, na_action="ignore") if column.dtype == object else column)
    spelled = [*map(spell, distinct.tolist()), ""]  # factorize gives a missing value the code -1
    parsed = np.array([number_of(spelling) for spelling in spelled], dtype=np.float64)
    words = _bits(parsed)
    for index in np.flatnonzero(~(np.abs(parsed) < EXACT_IN_A_FLOAT)).tolist():
        if spelled[index]:
            words[index] = word_of(casefold(spelled[index]))
    return words[codes]
