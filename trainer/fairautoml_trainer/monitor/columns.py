"""Reads a file a batch at a time, and gives its columns their values."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import duckdb
import pandas as pd
import pyarrow as pa

from fairautoml_api.errors import JobError, invalid_data
from fairautoml_api.spec.csv import CsvSpec
from fairautoml_api.status import Reason

from ..data.sources import survey
from ..data.sources.chunks import Chunks, blanks_of
from ..data.sources.joining import batches_of
from ..data.sources.parts import Part, Wanted
from ..serving.grammar import casefold
from ..serving.schema import Column, Unreadable
from ..wording import listing

_MOST_ROWS = 250_000


@dataclass(frozen=True)
class Columns:
    arrays: dict[str, pa.Array]
    """By their casefolded names."""
    csv: CsvSpec
    uri: str
    spellings: dict[str, str]
    """The file's own names."""
    is_log: bool = False
    """Callers may send anything, so there a value that cannot be read is a blank, and no fault of the file."""

    def __len__(self) -> int:
        return len(next(iter(self.arrays.values())))

    def __contains__(self, name: str | None) -> bool:
        return name is not None and casefold(name) in self.arrays

    def array(self, name: str) -> pa.Array:
        if name not in self:
            raise JobError(Reason.COLUMN_NOT_FOUND, f"{self.uri} has no column {listing([name])}.")
        return self.arrays[casefold(name)]

    def series(self, name: str, words_are_values: bool = False, keep_text: bool = False) -> pd.Series:
        (chunks := Chunks(words_are_values, blanks_of(self.csv))).add(self.array(name), keep_text)
        return chunks.series().rename(name)

    def typed(self, column: Column, advice: str, keep_text: bool = False) -> pd.Series:
        try:
            return column.typed(self.series(column.name, keep_text=keep_text))
        except Unreadable:
            raise invalid_data(f"In {self.uri}, {column.name!r} has values that {advice}.") from None


def read_columns(part: Part, wanted: Wanted, database: duckdb.DuckDBPyConnection) -> Iterator[Columns]:
    """Deletes the copy afterwards, so that a backlog needs no room."""
    try:
        if not part.size or (source := survey(part, wanted, database)) is None:
            return
        if not source.names:
            raise JobError(Reason.COLUMN_NOT_FOUND, f"{part.uri} has none of the columns {listing(wanted.named)}.")
        spellings = {casefold(name): name for name in (*source.names, *source.part.partition)}
        for batch in batches_of(source, wanted):
            for start in range(0, len(next(iter(batch.values()))), _MOST_ROWS):
                arrays = {name: array.slice(start, _MOST_ROWS) for name, array in batch.items()}
                yield Columns(arrays, wanted.csv, part.uri, spellings)
    finally:
        for copy in (part.copy, part.copy.with_suffix(".text")):
            copy.unlink(missing_ok=True)
        pa.default_memory_pool().release_unused()


@contextmanager
def about(section: str) -> Iterator[None]:
    """The readers' advice names a job's fields, which a release has in these places."""
    try:
        yield
    except JobError as error:
        message = error.message.replace("data.s3", "monitor.traffic.s3")
        for field in ("csv", "uri"):
            message = message.replace(f"data.{field}", f"monitor.{section}.{field}")
        raise JobError(error.reason, message) from None
