"""The files that make up a table, copied to a scratch folder so that none can change while it is parsed."""

import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Self
from urllib.parse import unquote

import pyarrow as pa

from fairautoml_api.errors import JobError, invalid_data
from fairautoml_api.logs import without_query
from fairautoml_api.spec import JobSpec
from fairautoml_api.spec.csv import CsvSpec
from fairautoml_api.status import Reason

from ...capacity import check_limit
from ...serving.grammar import casefold

_LOG_OF_A_TABLE_FORMAT = re.compile(r"(^|/)(_delta_log/|\.hoodie/|metadata/.*\.metadata\.json$)")
_HIDDEN_TABLE = re.compile(r"_(?!_?metadata)[^/]*\.(?i:csv|tsv|gz|parquet)")
_STAGING = re.compile(r"(?<![^/])(_temporary|\.spark-staging-[^/]*|__magic[^/]*)(?=/.)")
CELLS_PER_BATCH = 4_000_000
_NO_PARTITION_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Part:
    uri: str
    copy: Path
    size: int
    sha256: str
    version: str | None = None
    partition: dict[str, str] = field(default_factory=dict)
    """The columns that its folders give it, as day=1/ does."""

    def starts_with(self, magic: bytes) -> bool:
        with self.copy.open("rb") as file:
            return file.read(len(magic)) == magic


@dataclass(frozen=True)
class Wanted:
    """What is asked of a file."""

    csv: CsvSpec
    named: list[str]
    """The columns by which its header is known. A message gives the first as an example."""
    unused: Collection[str] = ()
    """Columns that may hold anything. These names and the next are casefolded."""
    only: Collection[str] | None = None
    """The columns to read, if not all."""

    @classmethod
    def of(cls, spec: JobSpec) -> Self:
        return cls(spec.data.csv, [name for _, name in spec.named_columns()], set(map(casefold, spec.unused_columns())))

    def takes(self, name: str) -> bool:
        return self.only is None or casefold(name) in self.only


@dataclass(frozen=True)
class Source:
    """A part that has been looked over but not yet loaded, so that a table can be refused before it fills memory."""

    part: Part
    names: list[str]
    rows: int
    """At most."""
    unpacked_bytes: int
    batches: Callable[[], Iterator[list[pa.Array]]]
    """Each has one array for each name."""
    separator: str | None = None
    notes: list[str] = field(default_factory=list)


def keep(stream: BinaryIO, uri: str, below: str, scratch: Path, version: str | None = None) -> Part:
    """`below` is the file's path under the prefix or folder."""
    # A name of our own, as DuckDB would take brackets or a star in the user's for a pattern.
    with (copy := scratch / uuid.uuid4().hex).open("w+b") as file:
        shutil.copyfileobj(stream, file, 2**20)
        size = file.tell()
        file.seek(0)
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
        return Part(without_query(uri), copy, size, checksum, version, _partition(below))


def _partition(below: str) -> dict[str, str]:
    pairs = (folder.split("=", 1) for folder in below.split("/")[:-1] if "=" in folder[1:])
    return {unquote(name): "" if value == _NO_PARTITION_VALUE else unquote(value) for name, value in pairs}


def is_data(below: str) -> bool:
    """Hadoop's convention: _SUCCESS, .crc files and _temporary folders are not part of the table, but _day=1/ is.
    Athena writes a .metadata file beside a result."""
    steps = below.split("/")
    is_hidden = any(not step or step[0] == "." or (step[0] == "_" and "=" not in step) for step in steps)
    return not is_hidden and not below.endswith((".metadata", "_$folder$"))


def data_paths(uri: str, paths: Collection[str]) -> list[str]:
    """Of the paths below a prefix or folder."""
    if any(map(_LOG_OF_A_TABLE_FORMAT.search, paths)):
        message = f"{uri} is a Delta, Hudi or Iceberg table, whose files hold deleted and outdated rows too"
        raise invalid_data(f"{message}; export it as plain Parquet.")
    for below in paths:
        folder, _, name = below.rpartition("/")
        if _HIDDEN_TABLE.fullmatch(name) and is_data(folder or "top"):
            message = f"{below} in {uri} looks like data, but its name marks it as hidden"
            raise invalid_data(f"{message}; take the _ off, or move it to a folder that starts with one.")
    return sorted(filter(is_data, paths))


def data_among(uri: str, sizes: dict[str, int]) -> list[str]:
    """The same, for a table that is read whole."""
    chosen = data_paths(uri, sizes)
    check_limit("files", len(chosen), uri)
    check_limit("bytes, unpacked", sum(sizes[below] for below in chosen), uri)
    return chosen


class StillWritten(JobError):
    pass


def check_written(uri: str, modified: dict[str, float]) -> None:
    """Spark and Hadoop write below _temporary, move the parts out one by one, and end with _SUCCESS. What a crashed
    writer left is told by a later _SUCCESS beside it."""
    for below, moment in modified.items():
        if (staged := _STAGING.search(below)) and modified.get(f"{below[: staged.start()]}_SUCCESS", 0) < moment:
            advice = "if its writer has died, write the table again"
            raise StillWritten(
                Reason.DATA_CHANGING, f"{uri} is still being written, as it holds {staged[0]}; {advice}."
            )


def changing(uri: str) -> JobError:
    advice = "run the job once it is written, or write each table to a new place"
    return JobError(Reason.DATA_CHANGING, f"{uri} kept changing while it was being read; {advice}.")


def copy_local(path: Path, scratch: Path) -> list[Part]:
    parts, before = [], {}
    try:
        before = _local_listing(path)
        for file in before:
            with file.open("rb") as stream:
                parts.append(keep(stream, str(file), file.relative_to(path).as_posix(), scratch))
        if _local_listing(path) != before:
            raise changing(str(path))
    except (FileNotFoundError, NotADirectoryError):
        if before:
            raise changing(str(path)) from None
        advice = "correct data.uri, or the other URI that names it: a path is relative to the manifest"
        raise JobError(Reason.DATA_NOT_FOUND, f"There is no file or folder {path}; {advice}.") from None
    except PermissionError as error:
        raise JobError(Reason.ACCESS_DENIED, f"{error.filename} may not be read; change its permissions.") from None
    return parts


def _local_listing(path: Path) -> dict[Path, tuple[int, int]]:
    files = [path]
    if path.is_dir():
        found = (Path(folder, name) for folder, _, names in os.walk(path, followlinks=True) for name in names)
        stats = {file.relative_to(path).as_posix(): file.stat() for file in found if file.is_file()}
        check_written(str(path), {below: stat.st_mtime for below, stat in stats.items()})
        sizes = {below: stat.st_size for below, stat in stats.items()}
        files = [path / below for below in data_among(str(path), sizes)]
    return {file: (file.stat().st_size, file.stat().st_mtime_ns) for file in files}
