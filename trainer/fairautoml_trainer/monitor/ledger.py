"""Which files have been read. It holds hashes of their names, as a name may be someone's id."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..data.hashing import word_of
from ..data.sources.parts import Part
from ..data.sources.prefixes import Listed, Prefix
from .state import Blobs, State

_FIELDS = [("name", "<u8"), ("stamp", "<u8"), ("content", "<u8"), ("rows", "<i8"), ("time", "<f8"), ("matured", "?")]
# Smaller files can be alike by chance.
_ROWS_OF_NO_COINCIDENCE = 100


@dataclass
class Entry:
    stamp: int
    content: int
    rows: int
    """With repeats."""
    time: float
    """Of its latest decision."""
    matured: bool


class Ledger:
    def __init__(self, traffic: Prefix, state: State, blobs: Blobs) -> None:
        self._traffic, self.entries = traffic, _entries(blobs.path_of(state.ledger)) if state.ledger else {}
        ledgers = self.entries, *(_entries(blobs.path_of(name)) for name in state.others_ledgers)
        self._contents = {
            each.content for own in ledgers for each in own.values() if each.rows >= _ROWS_OF_NO_COINCIDENCE
        }

    def key_of(self, file: Listed) -> int:
        return word_of(self._traffic.uri_of(file))

    def entry_of(self, file: Listed) -> Entry | None:
        return self.entries.get(self.key_of(file))

    def has_read(self, file: Listed) -> bool:
        return (entry := self.entry_of(file)) is not None and entry.stamp == word_of(file.stamp)

    def passes_over(self, file: Listed, part: Part) -> bool:
        """Whether it was only touched, or is a copy of another. It is then entered as read."""
        if (entry := self.entry_of(file)) and entry.content == content_of(part):
            entry.stamp = word_of(file.stamp)
        elif content_of(part) in self._contents:
            self.enter(file, content_of(part), 0, file.modified)
        else:
            return False
        return True

    def enter(self, file: Listed, content: int, rows: int, time: float) -> None:
        """Even a file of repeats waits for its outcomes, as it may have replaced those that had its rows first."""
        self.entries[self.key_of(file)] = Entry(word_of(file.stamp), content, rows, time, matured=False)
        if rows >= _ROWS_OF_NO_COINCIDENCE:
            self._contents.add(content)

    def store(self, blobs: Blobs, scratch: Path) -> str | None:
        lines = [(name, *vars(entry).values()) for name, entry in self.entries.items()]
        np.array(lines, _FIELDS).tofile(path := scratch / "ledger")
        return blobs.keep(path) if lines else None


def _entries(path: Path) -> dict[int, Entry]:
    return {name: Entry(*fields) for name, *fields in np.fromfile(path, _FIELDS).tolist()}


def content_of(part: Part) -> int:
    return word_of(f"{part.sha256} {part.partition}")
