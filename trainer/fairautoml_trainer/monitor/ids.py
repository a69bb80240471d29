"""Ids as 64-bit hashes, and the set of those that have been counted."""

import os
import uuid
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..serving.grammar import NO_NUMBER
from .state import Blobs

NO_ID = np.uint64(0)
_LARGEST_MERGE = 4_000_000
KEY_VARIABLE = "FAIRAUTOML_HASH_KEY"


def hash_key() -> str:
    """With one, a reader of MLflow cannot try out whether an id has come."""
    return os.environ.get(KEY_VARIABLE, "")


def hashes_of(ids: pa.Array, database: duckdb.DuckDBPyConnection) -> np.ndarray:
    """7, 7.0 and " 7" are one id. MD5, as it must give the same in every later release."""
    if pa.types.is_floating(ids.type):  # which Arrow would write as 1e+15
        ids = pc.if_else(pc.is_nan(ids), None, ids).cast(pa.decimal128(38, 6), safe=False)
    if isinstance(ids.type, pa.UuidType) or ids.type == pa.binary(16):
        ids = pa.array([each and str(each) for each in ids.cast(pa.uuid()).to_pylist()], pa.string())
    text = pc.replace_substring_regex(pc.utf8_trim_whitespace(ids.cast(pa.string())), r"^(-?[0-9]+)\.0+$", r"\1")
    text = pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(sorted(NO_NUMBER))), None, text)
    if key := hash_key():
        text = pc.binary_join_element_wise(text, key, " ")
    hashed = database.from_arrow(pa.table({"id": text})).select("coalesce(md5_number_lower(id), 0::UBIGINT) AS hash")
    return np.asarray(hashed.fetchnumpy()["hash"])


@dataclass(frozen=True)
class _Run:
    """Sorted hashes, in a file, as a long history would not fit in memory."""

    path: Path
    name: str | None = None
    """Its blob's, if it is stored."""

    def __len__(self) -> int:
        return self.path.stat().st_size // 8

    def read(self) -> np.ndarray:
        return np.memmap(self.path, "<u8", "r")


@dataclass(frozen=True)
class IdSet:
    """Immutable, so that a file which fails halfway is taken back by keeping the set from before it."""

    scratch: Path
    runs: tuple[_Run, ...]

    @classmethod
    def load(cls, names: list[str], blobs: Blobs, scratch: Path) -> "IdSet":
        return cls(scratch, tuple(_Run(blobs.path_of(name), name) for name in names))

    def store(self, blobs: Blobs) -> list[str]:
        return [run.name or blobs.keep(run.path) for run in self.runs]

    def holds(self, hashes: np.ndarray) -> np.ndarray:
        is_held = np.zeros(len(hashes), bool)
        for run in self.runs:
            is_held |= (known := run.read()).take(np.searchsorted(known, hashes), mode="clip") == hashes
        return is_held

    def with_new(self, hashes: np.ndarray) -> tuple["IdSet", np.ndarray]:
        """Returns the larger set, and which rows are the first of their id, or have none."""
        distinct, first = np.unique(hashes, return_index=True)
        is_new = (distinct != NO_ID) & ~self.holds(distinct)
        (counts := hashes == NO_ID)[first[is_new]] = True
        runs, merged = list(self.runs), distinct[is_new]
        if not len(merged):
            return self, counts
        # Runs of like size are merged, so that there are few and each hash is written few times.
        while runs and len(runs[-1]) <= 2 * len(merged) and len(runs[-1]) + len(merged) <= _LARGEST_MERGE:
            merged = np.sort(np.append(runs.pop().read(), merged), kind="stable")
        merged.astype("<u8", copy=False).tofile(path := self.scratch / uuid.uuid4().hex)
        return IdSet(self.scratch, (*runs, _Run(path))), counts
