"""Parquet, as pyarrow reads it."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from fairautoml_api.errors import invalid_data

from ...serving.grammar import casefold
from ...wording import listing
from .parts import CELLS_PER_BATCH, Part, Source, Wanted

_TEXT = pa.string(), pa.large_string(), pa.binary(), pa.large_binary()


def survey_parquet(part: Part, wanted: Wanted) -> Source:
    with _explained(part), pq.ParquetFile(part.copy) as file:
        metadata, fields = file.metadata, [field for field in file.schema_arrow if wanted.takes(field.name)]
    groups = range(metadata.num_row_groups)
    nested = [field.name for field in fields if pa.types.is_nested(getattr(field.type, "storage_type", field.type))]
    if refused := [name for name in nested if casefold(name) not in wanted.unused]:
        advice = "give each row one value there, or list a feature in data.exclude"
        raise invalid_data(f"{part.uri} has lists or records in {listing(refused)}; {advice}.")
    # An unnamed pandas index only numbers the rows.
    names = [field.name for field in fields if not field.name.startswith("__index_level_")]

    def batches() -> Iterator[list[pa.Array]]:
        flat = [name for name in names if name not in nested]
        # Text stays in its dictionary, in which a value that a million rows hold is there once; pyarrow cannot do
        # that with the delta encodings. Spark's timestamps would wrap round past the year 2262 in nanoseconds.
        chunks = (metadata.row_group(group).column(place) for group in groups for place in range(metadata.num_columns))
        in_deltas = {chunk.path_in_schema for chunk in chunks if any("DELTA" in each for each in chunk.encodings)}
        packed = [each.name for each in fields if each.type in _TEXT and each.name not in in_deltas]
        with (
            _explained(part),
            pq.ParquetFile(part.copy, read_dictionary=packed, coerce_int96_timestamp_unit="us") as file,
        ):
            for batch in file.iter_batches(CELLS_PER_BATCH // len(names) + 1, columns=list(dict.fromkeys(flat))):
                copies = {name: iter(batch.schema.get_all_field_indices(name)) for name in flat}
                yield [batch.column(next(copies[name])) if name in copies else pa.nulls(len(batch)) for name in names]

    unpacked = sum(metadata.row_group(index).total_byte_size for index in groups)
    return Source(part, names, metadata.num_rows if names else 0, unpacked, batches)


@contextmanager
def _explained(part: Part) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError):
        raise invalid_data(f"{part.uri} is a damaged Parquet file; write it again.") from None
