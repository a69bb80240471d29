"""How large a table may be, and how much memory it takes. docs/scale.md has the measurements behind the figures."""

import math
from dataclasses import dataclass
from pathlib import Path

import psutil

from fairautoml_api.errors import JobError
from fairautoml_api.spec import SearchSpec
from fairautoml_api.status import Reason

MOST = {"rows": 200_000_000, "columns": 10_000, "files": 100_000, "bytes, unpacked": 100 * 10**9}
MOST_GROUPS = 256
MOST_CELLS_IN_FOLDS = 10_000_000
"""Each fold has a copy of its rows in every worker."""
_LIBRARIES_BYTES = 400_000_000
LIMIT_FILES = [Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes")]


def check_limit(what: str, count: int, uri: str) -> None:
    if count > MOST[what]:
        message = f"{uri} has over {MOST[what]:,} {what}, which is the limit; point data.uri at less of it."
        raise JobError(Reason.TABLE_TOO_LARGE, message)


def container_limit() -> int | None:
    stated = [path.read_text().strip() for path in LIMIT_FILES if path.exists()]
    return next((int(text) for text in stated if text.isdigit() and int(text) < psutil.virtual_memory().total), None)


def memory_limit() -> int:
    return container_limit() or psutil.virtual_memory().total


def bytes_for_text(columns: list[tuple[int, int]]) -> int:
    """From each column's distinct texts and their bytes. Only one column at a time is held as Python's strings."""
    return sum(3 * size for _, size in columns) + max(350 * count for count, _ in columns)


@dataclass(frozen=True)
class Size:
    rows: int
    columns: int
    text_bytes: int = 0

    @property
    def worker_bytes(self) -> int:
        return 250_000_000 + self.rows * (6 * self.columns + 80)

    def searching_bytes(self, workers: int) -> int:
        return _LIBRARIES_BYTES + self.rows * (7 * self.columns + 80) + workers * self.worker_bytes

    def bytes_needed(self, workers: int) -> int:
        preparing = _LIBRARIES_BYTES + self.rows * (18 * self.columns + 200) + self.text_bytes
        preparing += 250_000 * self.columns  # the CSV parser's buffers
        return max(preparing, self.searching_bytes(workers))

    def check(self, uri: str, search: SearchSpec) -> None:
        """Unless a number of workers is asked for, the search starts only as many as fit."""
        check_limit("rows", self.rows, uri)
        check_limit("columns", self.columns, uri)
        needed, limit = self.bytes_needed(0 if search.ray else search.parallelism or 1), memory_limit()
        if needed > limit:
            fewer = ", or lower search.parallelism" if (search.parallelism or 1) > 1 and not search.ray else ""
            raise JobError(
                Reason.NOT_ENOUGH_MEMORY,
                f"{uri} has {self.rows:,} rows of {self.columns:,} columns and needs about {gibibytes(needed)} of"
                f" memory, but there is {limit / 2**30:.1f}Gi; raise pod.resources.limits.memory{fewer}.",
            )


def gibibytes(count: int) -> str:
    return f"{math.ceil(count / 2**30 * 10) / 10:g}Gi"
