"""CSV and TSV. DuckDB sniffs the dialect and parses."""

import csv
import gzip
import itertools
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairautoml_api.errors import JobError, invalid_data, invalid_spec
from fairautoml_api.spec.csv import CsvSpec
from fairautoml_api.status import Reason

from ...capacity import check_limit
from .header import NumberedRows, find_header
from .parts import CELLS_PER_BATCH, Part, Source, Wanted

_ROWS_ABOVE_THE_HEADER = 100
_LONGEST_LINE = 2_000_000
# Real tables pack 3 to 50 times, and a file of zeros 1,000 times.
_MOST_PACKED, _HARMLESS_BYTES = 200, 10**9
_FAULTS = {
    "MISSING COLUMNS": "has too few fields; complete or remove it",
    "TOO MANY COLUMNS": "has too many fields; name each column, and quote text that holds the separator",
    "UNQUOTED VALUE": "has a stray quote; close it, or set data.csv.quote or data.csv.escape",
}


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quote: str
    escape: str


def survey_delimited(part: Part, wanted: Wanted, database: duckdb.DuckDBPyConnection) -> Source | None:
    """None for a file with nothing in it."""
    text = part.copy.with_suffix(".text")
    lines, is_empty = _unpack(part, wanted.csv, text)
    if is_empty:
        return None
    with _explained(part):
        dialect = _sniff(text, wanted.csv, database)
        header = find_header(part, _top_rows(text, dialect), wanted)
    _blot_out(text, header.lines)
    named = [place for place, name in enumerate(header.names) if name and wanted.takes(name)]

    def batches() -> Iterator[list[pa.Array]]:
        # All as text: DuckDB would turn yes into a boolean, and take 01/02/2024 one way without a word.
        query = """FROM read_csv($file, auto_detect = false, header = false, delim = $separator, quote = $quote,
            escape = $escape, skip = $skip, columns = $columns, store_rejects = true, rejects_limit = 1000)"""
        columns = {str(place): "VARCHAR" for place in range(len(header.names))}
        settings = {"file": str(text), "skip": header.lines, "columns": columns, **vars(dialect)}
        broken = np.zeros(2, np.int64)
        with _explained(part), database.cursor() as cursor:
            for batch in cursor.sql(query, params=settings).to_arrow_reader(CELLS_PER_BATCH // len(columns) + 1):
                broken += _cells_with_line_breaks(batch, dialect.separator)
                yield _without_headers([batch.column(place) for place in named], names)
            _refuse_rejects(part, cursor, wanted.csv.skip_rows)
        if broken[1] > broken[0] / 2 and not wanted.csv.quote:
            message = f"In {part.uri}, what stands between two quotes looks like whole rows"
            advice = """set data.csv.quote to None if quotes are ordinary text there, or to '"' if that is one field"""
            raise invalid_data(f"{message}; {advice}.")
        text.unlink()

    names = [header.names[place] for place in named]
    return Source(part, names, lines - header.lines, text.stat().st_size, batches, dialect.separator, header.notes)


def _unpack(part: Part, spec: CsvSpec, target: Path) -> tuple[int, bool]:
    """Copies the file as UTF-8 with one kind of line end. Returns its lines, and whether they are all blank."""
    opener = gzip.open if part.starts_with(b"\x1f\x8b") else open
    lines, size, is_empty = 1, 0, True
    try:
        with opener(part.copy, "rt", encoding=spec.encoding) as source, target.open("wb") as copy:
            for _ in range(spec.skip_rows):
                source.readline(_LONGEST_LINE)
            while chunk := source.read(_LONGEST_LINE):
                if len(chunk) == _LONGEST_LINE and "\n" not in chunk:
                    raise JobError(Reason.TABLE_TOO_LARGE, f"{part.uri} has a line of over 2 MB; is it a table?")
                size += copy.write((chunk if size else chunk.removeprefix("\ufeff")).encode())
                lines, is_empty = lines + chunk.count("\n"), is_empty and not chunk.strip("\ufeff \t\n")
                check_limit("rows", lines, part.uri)
                check_limit("bytes, unpacked", size, part.uri)
                if size > max(_HARMLESS_BYTES, _MOST_PACKED * part.size):
                    message = f"{part.uri} unpacks to over {_MOST_PACKED} times its size; store it as Parquet."
                    raise JobError(Reason.TABLE_TOO_LARGE, message)
    except LookupError:
        raise invalid_spec(f"spec.data.csv.encoding: {spec.encoding!r} is not known.") from None
    except UnicodeError:
        advice = "save it as Parquet or UTF-8 CSV, plain or gzipped, or set data.csv.encoding, as to windows-1252"
        raise invalid_data(f"{part.uri} is not {spec.encoding.upper()} text; {advice}.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise invalid_data(f"{part.uri} is a damaged gzip file; write it again.") from None
    part.copy.unlink()
    return lines, is_empty


def _sniff(text: Path, spec: CsvSpec, database: duckdb.DuckDBPyConnection) -> _Dialect:
    # With padding, a title or a broken row does not put the sniffer off the separator.
    query = f"""SELECT Delimiter, Escape FROM sniff_csv($file, header = false, all_varchar = true, comment = '',
        quote = $quote, null_padding = true {", delim = $separator" if spec.separator else ""})"""
    quote = "" if spec.quote == "None" else spec.quote or '"'
    given = {"separator": spec.separator.replace("\\t", "\t")} if spec.separator else {}
    ((separator, escape),) = database.execute(query, {"file": str(text), "quote": quote, **given}).fetchall()
    return _Dialect(separator, quote, quote and (spec.escape or (escape if escape == "\\" else quote)))


def _top_rows(text: Path, dialect: _Dialect) -> NumberedRows:
    """Those that hold anything."""
    escape = dialect.escape if dialect.escape != dialect.quote else None
    csv.field_size_limit(_LONGEST_LINE)
    with text.open(encoding="utf-8", newline="") as file:
        lines = (line.replace(dialect.separator, dialect.separator[0]) for line in file)
        reader = csv.reader(
            lines,
            delimiter=dialect.separator[0],
            quotechar=dialect.quote or None,
            escapechar=escape,
            skipinitialspace=True,
        )
        rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
        return list(itertools.islice(((line, cells) for line, cells in rows if any(cells)), _ROWS_ABOVE_THE_HEADER))


def _cells_with_line_breaks(batch: pa.RecordBatch, separator: str) -> np.ndarray:
    """How many there are, and how many of them have a whole row's separators for each break."""
    counts = np.zeros(2, np.int64)
    for column in batch.columns:
        if len(cells := column.filter(pc.match_substring(column, "\n"))):
            breaks, separators = (pc.count_substring(cells, each).to_numpy() for each in ("\n", separator))
            counts += len(cells), np.sum(separators == breaks * (batch.num_columns - 1))
    return counts


def _without_headers(arrays: list[pa.Array], names: list[str]) -> list[pa.Array]:
    """Files that were joined end to end have theirs in the middle."""
    if not pc.any(pc.equal(arrays[0], names[0])).as_py():
        return arrays
    is_header = reduce(
        pc.and_, (pc.equal(array, name).fill_null(False) for array, name in zip(arrays, names, strict=True))
    )
    return [array.filter(pc.invert(is_header)) for array in arrays]


def _blot_out(text: Path, lines: int) -> None:
    """DuckDB skips rows and not lines, so a line break in a quoted title would cost a row of data."""
    with text.open("r+b") as file:
        top = b"".join(file.readline() for _ in range(lines))
        if top != (blotted := top.replace(b'"', b" ").replace(b"\\", b" ")):
            file.seek(0)
            file.write(blotted)


def _refuse_rejects(part: Part, cursor: duckdb.DuckDBPyConnection, skipped: int) -> None:
    rejects = cursor.execute("SELECT line, error_type, csv_line FROM reject_errors ORDER BY line").fetchall()
    faulty = [(line, kind) for line, kind, content in rejects if content.strip(' \t\n,;|"')]
    if faulty or len(rejects) >= 1000:  # past DuckDB's limit, a blank line could hide a faulty one
        line, kind = (faulty or rejects)[0][:2]
        raise invalid_data(f"Line {line + skipped:,} of {part.uri} {_FAULTS.get(kind, 'is not CSV')}.")


@contextmanager
def _explained(part: Part) -> Iterator[None]:
    """The parsers' own text quotes the row, which must not reach a status or a log."""
    try:
        yield
    except (duckdb.InvalidInputException, duckdb.BinderException, csv.Error, pa.ArrowInvalid):
        advice = "close every quote, or set separator, quote or skipRows in data.csv"
        raise invalid_data(f"{part.uri} cannot be read as CSV; {advice}.") from None
