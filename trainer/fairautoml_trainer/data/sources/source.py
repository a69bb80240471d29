"""One file that has been looked over but not yet loaded, so that a table can be refused before it fills the memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from .parts import Part

CELLS_PER_BATCH = 4_000_000


@dataclass(frozen=True)
class Source:
    part: Part
    names: list[str]
    rows: int
    """At most."""
    unpacked_bytes: int
    batches: Callable[[], Iterator[list[pa.Array]]]
    """Each has one array for each name."""
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
