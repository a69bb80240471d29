"""A table as it was read, and which file each row came from."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
import pandas as pd

from fairautoml_api.status import StatusModel

from ..capacity import Size


class DataObject(StatusModel):
    uri: str
    size: int
    sha256: str
    version: str | None = None


class Role(IntEnum):
    ANY = 0
    VALIDATION = 1
    AUDIT = 2


@dataclass(frozen=True)
class File:
    uri: str
    rows: int
    role: Role = Role.ANY
    separator: str | None = None
    """A text file's."""


@dataclass(frozen=True)
class Layout:
    files: list[File]
    notes: list[str] = field(default_factory=list)
    """What the reader left out."""
    kept: np.ndarray | None = None
    """The places of the rows that remain, if some were left out."""

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum([0, *(file.rows for file in self.files[:-1])])

    @cached_property
    def file_of_row(self) -> np.ndarray:
        files = np.repeat(np.arange(len(self.files), dtype=np.int32), [file.rows for file in self.files])
        return files if self.kept is None else files[self.kept]

    @property
    def roles(self) -> np.ndarray:
        return np.array([file.role for file in self.files], np.int8)[self.file_of_row]

    def keep(self, chosen: np.ndarray) -> "Layout":
        return replace(self, kept=np.flatnonzero(chosen) if self.kept is None else self.kept[chosen])

    def first(self, is_meant: np.ndarray) -> str:
        """Where the first of those rows is. A message gives this in place of a value, which may be personal."""
        place = int(np.argmax(is_meant) if self.kept is None else self.kept[np.argmax(is_meant)])
        index = int(np.searchsorted(self.starts, place, side="right")) - 1
        return f"data row {place - self.starts[index] + 1:,} of {self.files[index].uri}"


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    layout: Layout | None = None
    parts: list[DataObject] = field(default_factory=list)
    size: Size | None = None
