"""From the spec's URIs to one table. Every object is fetched whole, once, and known by its checksum."""

import errno
import logging
import tempfile
import time
from pathlib import Path

import duckdb

from fairautoml_api.errors import JobError, invalid_data
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Reason

from ...capacity import check_limit
from ..layout import DataObject, Role, Table
from .delimited import survey_delimited
from .joining import join
from .parquet import survey_parquet
from .parts import Part, Source, StillWritten, Wanted, copy_local
from .s3 import download

logger = logging.getLogger(__name__)
# Beyond these the run fails, and in a cluster is tried again later.
_TRIES, _WAIT_FOR_A_WRITER_SECONDS = 3, 30
# One thread keeps its buffers small, and is faster than the typing that follows it.
_DUCKDB = {"autoinstall_known_extensions": False, "threads": 1}


def read_table(spec: JobSpec, base: Path) -> Table:
    """Reads all of the spec's URIs. `base` is the folder that a relative path starts from."""
    data, parts, sources = spec.data, [], []
    uris = {Role.ANY: data.uri, Role.VALIDATION: data.validation_uri, Role.AUDIT: data.audit_uri}
    try:
        with tempfile.TemporaryDirectory() as scratch, csv_parser() as database:
            for role, uri in uris.items():
                if uri:
                    parts += (fetched := _fetch(uri, spec, base, Path(scratch)))
                    sources += [(source, role) for source in _survey(uri, fetched, spec, database)]
            frame, layout, size = join(sources, spec)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        advice = "in a pod, mount a larger volume at /tmp; elsewhere, set TMPDIR"
        raise JobError(Reason.TABLE_TOO_LARGE, f"There is no room on disk to unpack {data.uri}; {advice}.") from None
    for role, uri in uris.items():
        if uri and all(file.role != role for file in layout.files):
            raise _no_rows(uri)
    objects = [DataObject(uri=part.uri, size=part.size, sha256=part.sha256, version=part.version) for part in parts]
    return Table(frame, layout, objects, size)


def csv_parser() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config=dict(_DUCKDB))


def survey(part: Part, wanted: Wanted, database: duckdb.DuckDBPyConnection) -> Source | None:
    return survey_parquet(part, wanted) if part.starts_with(b"PAR1") else survey_delimited(part, wanted, database)


def _fetch(uri: str, spec: JobSpec, base: Path, scratch: Path) -> list[Part]:
    tries, waited_until = _TRIES, time.monotonic() + _WAIT_FOR_A_WRITER_SECONDS
    while True:
        try:
            return download(uri, spec.data.s3, scratch) if uri.startswith("s3://") else copy_local(base / uri, scratch)
        except StillWritten as error:
            if time.monotonic() > waited_until:
                raise
            logger.info("Waiting: %s", error)
            time.sleep(5)
        except JobError as error:
            if error.reason != Reason.DATA_CHANGING or (tries := tries - 1) == 0:
                raise


def _survey(uri: str, parts: list[Part], spec: JobSpec, database: duckdb.DuckDBPyConnection) -> list[Source]:
    sources, rows, unpacked, wanted = [], 0, 0, Wanted.of(spec)
    for part in (part for part in parts if part.size):
        source = survey(part, wanted, database)
        if source and source.rows:
            sources.append(source)
            check_limit("rows", rows := rows + source.rows, uri)
            check_limit("bytes, unpacked", unpacked := unpacked + source.unpacked_bytes, uri)
    if not sources:
        raise _no_rows(uri)
    return sources


def _no_rows(uri: str) -> JobError:
    return invalid_data(f"{uri} holds no rows; point the spec at a CSV or Parquet table.")
