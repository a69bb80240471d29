"""Whatever flat Parquet pyarrow reads is read, and the model takes pyarrow's own frame of it."""

import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from applicants import any_of, labelled, people, settings
from fairautoml_trainer.serving.schema import encode
from savings import parquet, prepared_from

WORDS, BYTES, COUNTS = ["ab", "cd", "éf", None], [b"ab", b"cd", b"\xff\x00", None], [1, 2, 3, None]
COLUMNS = {
    **{str(kind): pa.array(WORDS, kind) for kind in (pa.string(), pa.large_string(), pa.string_view())},
    **{str(kind): pa.array(BYTES, kind) for kind in (pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(2))},
    **{
        str(kind): pa.array(COUNTS, kind)
        for kind in (
            *(pa.int8(), pa.uint32(), pa.float32(), pa.date32(), pa.time32("s"), pa.time32("ms")),
            *(pa.duration("s"), pa.timestamp("ms"), pa.timestamp("s", "+02:00")),
        )
    },
    **{
        str(kind): pa.array([10**9, 2 * 10**9 + 1000, 3 * 10**12, None], kind)
        for kind in (pa.time64("ns"), pa.duration("ns"), pa.timestamp("ns", "Europe/Oslo"))
    },
    **{
        str(kind): pa.array([Decimal(1), Decimal(20), Decimal(-3), None], kind)
        for kind in (pa.decimal32(5, 2), pa.decimal64(12, 0), pa.decimal128(38, 10), pa.decimal256(50, 0))
    },
    "float16": pa.array(np.array([0.1, 2, 3.5, np.nan], np.float16)),
    "uint64": pa.array([2**64 - 1, 2**63, 1, None], pa.uint64()),
    "date64": pa.array([dt.date(1, 1, 1), dt.date(2024, 2, 29), dt.date(9999, 12, 31), None], pa.date64()),
    "dictionary of numbers": pa.array(COUNTS).dictionary_encode(),
    "dictionary of bytes": pa.array(BYTES).dictionary_encode(),
    "uuid": pa.array([*(uuid.UUID(int=n**40).bytes for n in (2, 3, 5)), None], pa.uuid()),
    "json": pa.array(['{"a": 1}', "[]", '"x"', None], pa.json_()),
    "bool8": pa.array([1, 0, None, None], pa.int8()).cast(pa.bool8()),
    "period": pa.array(pd.PeriodIndex(["2024-01", "2024-02", "2024-03", None], freq="M").array),
}
ENCODINGS = [
    ("string", "DELTA_BYTE_ARRAY"),
    ("string", "DELTA_LENGTH_BYTE_ARRAY"),
    ("binary", "DELTA_BYTE_ARRAY"),
    ("int8", "DELTA_BINARY_PACKED"),
    ("float", "BYTE_STREAM_SPLIT"),
]
PICKS, NAME = any_of(4, 1500), "a.b c"
OTHERS = pa.Table.from_pandas(labelled(people(1500), PICKS - 1.5)).append_column("nothing", pa.nulls(1500))


@pytest.mark.parametrize(("kind", "encoding"), [*((kind, None) for kind in COLUMNS), *ENCODINGS])
def test_its_values_stay_apart_and_mean_the_same_to_the_model(tmp_path, kind, encoding):
    column = pa.concat_arrays([COLUMNS[kind].slice(pick, 1) for pick in PICKS])
    options = {"use_dictionary": False, "column_encoding": {NAME: encoding}, "data_page_version": "2.0"}
    file = parquet(OTHERS.append_column(NAME, column), **options if encoding else {})
    ready = prepared_from(tmp_path, {"t.parquet": file}, **settings())
    assert [feature.name for feature in ready.audit_set.features] == [NAME, "x"]
    assert len(np.unique(ready.audit_set.sample.x[:, 0])) == 4 - (kind == "bool8")
    theirs = pq.read_table(tmp_path / "t.parquet").to_pandas().iloc[ready.audit_set.raw.index]
    np.testing.assert_array_equal(encode(ready.audit_set.features, theirs), ready.audit_set.sample.x)
