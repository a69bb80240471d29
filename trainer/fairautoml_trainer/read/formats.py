"""Parses one file. pyarrow reads Parquet, and DuckDB sniffs and reads CSV."""

import re
from collections import Counter

import duckdb
import numpy as np
import pandas as pd
import pyarrow
import pyarrow.parquet

from fairautoml_api.errors import JobError
from fairautoml_api.status import Reason

from ..serving.values import numbers, spellings
from ..wording import listing
from .parts import Part


def read_part(part: Part) -> pd.DataFrame:
    with part.copy.open("rb") as file:
        is_parquet = file.read(4) == b"PAR1"
    frame = _read_parquet(part) if is_parquet else _read_csv(part)
    frame.columns = [name.strip() for name in frame.columns]
    if repeated := [name for name, count in Counter(frame.columns).items() if count > 1]:
        raise JobError(Reason.INVALID_DATA, f"{part.uri} has several columns named {listing(repeated)}; rename them.")
    return frame


def _read_parquet(part: Part) -> pd.DataFrame:
    try:
        table = pyarrow.parquet.ParquetFile(part.copy).read()
    except (pyarrow.ArrowException, OSError):
        raise JobError(Reason.INVALID_DATA, f"{part.uri} is a damaged Parquet file; write it again.") from None
    # An unnamed pandas index only numbers the rows. Whole numbers with blanks stay whole, so long ids stay distinct.
    table = table.select([i for i, name in enumerate(table.column_names) if not name.startswith("__index_level_")])
    for index, column in enumerate(table.columns):
        if column.type == pyarrow.float32():  # by way of text, 0.1 stays 0.1, as in a CSV of the same table
            table = table.set_column(index, table.column_names[index], column.cast("string").cast("float64"))
    return table.to_pandas(ignore_metadata=True, types_mapper={pyarrow.int64(): pd.Int64Dtype()}.get)


def _read_csv(part: Part) -> pd.DataFrame:
    # All as text, header too: DuckDB would turn yes and no into booleans, and rename repeated columns.
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            relation = database.read_csv(str(part.copy), header=False, all_varchar=True, comment="", sample_size=-1)
            cells = relation.to_arrow_table().to_pandas().dropna(how="all")
    except duckdb.Error as error:
        raise JobError(Reason.INVALID_DATA, f"{part.uri} cannot be read as CSV{_cause(str(error))}.") from None
    if cells.empty:
        return pd.DataFrame()
    header = cells.iloc[0].dropna()  # a column without a name is an exported index, or a spreadsheet's margin
    return cells.iloc[1:][header.index].apply(_typed).set_axis(header.tolist(), axis=1)


def _typed(column: pd.Series) -> pd.Series:
    """Whole numbers and booleans as such, so that a model answers 1 or True, not "1" or "True"."""
    values = numbers(column)
    if values is not None and not np.isnan(values).all():
        column = column.mask(np.isnan(values))  # NA among numbers is a blank
    codes, distinct = spellings(column)
    if set(distinct) <= {"", "true", "false"}:
        return pd.Series(pd.array([{"true": True, "false": False}.get(s) for s in distinct])[codes], column.index)
    if all(re.fullmatch(r"(0|-?[1-9][0-9]{0,17})?", spelling) for spelling in distinct):
        return pd.Series(pd.array([int(s) if s else None for s in distinct], dtype="Int64")[codes], column.index)
    return column


def _cause(error: str) -> str:
    """DuckDB's own text quotes the row, which must not reach a status or a log."""
    line = re.search(r"on Line: (\d+)", error)
    where = f" at line {line[1]}" if line else ""
    if "Invalid unicode" in error:
        return f"{where}: it is not UTF-8 text; save it as UTF-8 CSV or as Parquet"
    return f"{where}: give every row the same number of fields and the same line ending, and close every quote"
