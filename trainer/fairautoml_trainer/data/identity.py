"""Who a row is: what a model can read of it, and its count among the rows that look the same.

The split, the search for copies, the count of audits and the record of what a model has seen all go by this. An
outcome that arrives late, an attribute that is corrected or a column that is no feature changes nothing.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fairautoml_api.spec import JobSpec

from ..serving.bits import mix
from ..serving.grammar import NO_NUMBER, as_numbers, casefold, is_numeric
from .hashing import word_of, words_of
from .layout import Layout

_SKETCH_BYTES = 64
# Two sets of one size that share half their rows have this share of all their rows in common.
_MOSTLY_THE_SAME = 1 / 3


def term_of(cells: pd.Series) -> np.ndarray:
    """A column's part in its rows' contents. They are sums, so that one column can be taken out again."""
    return mix(words_of(cells), np.uint64(word_of(casefold(cells.name))))


def contents_of(frame: pd.DataFrame, columns: Iterable[str]) -> np.ndarray:
    return sum((term_of(frame[name]) for name in columns), np.zeros(len(frame), np.uint64))


def identities(contents: np.ndarray, frame: pd.DataFrame, spec: JobSpec, layout: Layout) -> np.ndarray:
    return mix(contents, repeats(contents, frame, spec, layout))


def repeats(contents: np.ndarray, frame: pd.DataFrame, spec: JobSpec, layout: Layout) -> np.ndarray:
    """Each row's count among those with its contents: the earliest first, and never by the order of the files."""
    counts, data = np.zeros(len(contents), np.uint64), spec.data
    if len(alike := np.flatnonzero(pd.Series(contents).duplicated(keep=False))):
        others = filter(None, [data.id_column, data.weight_column, *sorted(spec.fairness.attributes), data.target])
        keys = [layout.roles[alike], *([as_numbers(frame[data.time_column])[alike]] if data.time_column else [])]
        alike = alike[np.lexsort([*(words_of(frame[name].iloc[alike]) for name in others), *keys[::-1]])]
        counts[alike] = pd.Series(contents[alike]).groupby(contents[alike]).cumcount()
    return counts


def id_words(column: pd.Series) -> np.ndarray:
    """Rows whose id is NULL or the like are not one person's."""
    is_null = not is_numeric(column) and column.map(str).astype("str").str.strip().str.lower().isin(NO_NUMBER)
    return words_of(column if is_null is False else column.mask(is_null))


def sketch(rows: np.ndarray) -> str:
    """A MinHash (Broder 1997) that keeps one byte of each minimum, which is too little to find a row by."""
    return bytes(int(mix(rows, np.uint64(seed)).min()) & 0xFF for seed in range(_SKETCH_BYTES)).hex()


def are_mostly_the_same(first: str, second: str) -> bool:
    ours, theirs = bytes.fromhex(first), bytes.fromhex(second)
    return sum(a == b for a, b in zip(ours, theirs, strict=False)) >= _MOSTLY_THE_SAME * _SKETCH_BYTES
