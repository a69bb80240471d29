"""A row's set follows from a hash of its own values, so file order, format and later rows do not move it."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairautoml_api.errors import JobError
from fairautoml_api.spec import DataSpec
from fairautoml_api.status import Reason

from ..serving.values import float_bits, mix, number_of, spellings, unit_interval

SCHEME_VERSION = 1
_EXACT_IN_A_FLOAT = 2**53


@dataclass(frozen=True)
class Split:
    """Row positions, each set in the order of its hashes."""

    train: np.ndarray
    validation: np.ndarray
    audit: np.ndarray
    people: np.ndarray | None
    scheme: str
    """Equal for two splits that put every row that they share in the same set."""
    duplicate_share: float

    @property
    def sets(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.train, self.validation, self.audit


def split_rows(frame: pd.DataFrame, columns_in_use: list[str], spec: DataSpec) -> Split:
    seed, columns = np.uint64(spec.split.seed), sorted(columns_in_use)
    contents = _row_hashes(frame, columns)
    repeats = pd.Series(contents).groupby(contents).cumcount().to_numpy(dtype=np.uint64)
    hashes = own = mix(mix(contents, repeats), seed)
    people = None
    if spec.id_column:
        has_id = spellings(frame[spec.id_column])[0] > 0
        hashes = np.where(has_id, mix(_row_hashes(frame, [spec.id_column]), seed), own)
        people = np.unique(hashes, return_inverse=True)[1]
    order = np.lexsort((own, hashes))
    ends = np.searchsorted(unit_interval(hashes[order]), [spec.split.audit, spec.split.audit + spec.split.validation])
    audit, validation, train = np.split(order, ends)
    if min(map(len, (train, validation, audit))) == 0:
        who = "rows" if people is None else f"values of {spec.id_column!r}"
        raise JobError(Reason.INVALID_DATA, f"There are too few {who} to fill three sets; add more.")
    basis = [SCHEME_VERSION, spec.split.seed, spec.split.validation, spec.split.audit, spec.id_column or columns]
    scheme = f"{SCHEME_VERSION}:{hashlib.sha256(json.dumps(basis).encode()).hexdigest()[:16]}"
    return Split(train, validation, audit, people, scheme, float(np.mean(repeats > 0)))


def fingerprint(frame: pd.DataFrame) -> str:
    """The same for the same rows, in any order and any format."""
    columns = sorted(frame.columns)
    rows = np.sort(_row_hashes(frame, columns)).astype("<u8")
    return hashlib.sha256(json.dumps(columns).encode() + rows.tobytes()).hexdigest()


def _row_hashes(frame: pd.DataFrame, columns: list[str]) -> np.ndarray:
    state = np.zeros(len(frame), dtype=np.uint64)
    for name in columns:
        state = mix(state, _words(frame[name]))
    return state


def _words(column: pd.Series) -> np.ndarray:
    """64 bits for each value, which depend on that value alone and not on its column's type."""
    if pd.api.types.is_numeric_dtype(column.dtype):
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
        if not (np.abs(values) >= _EXACT_IN_A_FLOAT).any():
            return float_bits(values)
    codes, distinct = spellings(column.map(str, na_action="ignore") if column.dtype == object else column)
    parsed = np.array([number_of(spelling) for spelling in distinct], dtype=np.float64)
    words = float_bits(parsed)
    for index in np.flatnonzero(~(np.abs(parsed) < _EXACT_IN_A_FLOAT))[1:]:  # the first is the blank
        words[index] = int.from_bytes(hashlib.blake2b(distinct[index].encode(), digest_size=8).digest())
    return words[codes]
