"""All that the monitor remembers of one version under one release. It is stored whole, in one step, so a pass that
crashes or runs twice leaves a state in which each file and id is counted once."""

from pathlib import Path
from typing import Literal, Protocol

from fairautoml_api.release_status import MonitorStatus, WatchedConstraint
from fairautoml_api.status import StatusModel

from .tracks import Track

MOST_POINTS = 200


class Blobs(Protocol):
    """Files that never change, and are named by their content."""

    def path_of(self, name: str) -> Path: ...

    def keep(self, path: Path) -> str: ...


class Point(StatusModel):
    time: float
    evidence: float
    constraints: list[WatchedConstraint]


class State(StatusModel):
    format_version: Literal[1] = 1
    status: MonitorStatus = MonitorStatus()
    notes: list[str] = []
    """What the figures do not cover."""
    tracks: dict[str, list[Track]] = {}
    """For each constraint, those of its comparisons."""
    names: dict[str, str] = {}
    """Of the groups that are large enough to show, by their keys."""
    breached: list[str] = []
    history: list[Point] = []
    ledger: str | None = None
    """The blob that lists the files that have been read."""
    ids: list[str] = []
    matured_ids: list[str] = []
    """This and the last are blobs of sorted hashes."""
    others_ids: list[str] = []
    others_ledgers: list[str] = []
    """What the versions before this one had counted, which may be delivered again."""
    key_check: str = ""
    """A few bits of a hash of the key that the hashes were made with."""
    in_use_since: float = 0
    latest_rows: tuple[float, float] = 0, 0
    """How many there are, and how many of them lack an attribute."""
    listing: str = ""
    """A hash of the files that there were. While it stays the same, there is nothing to read until `idle_until`."""
    idle_until: float | None = None
    retired: list[str] = []
    """Blobs that the state before needed. A pass that still works from that one may want them, so they go later."""

    @property
    def blobs(self) -> set[str]:
        return {*filter(None, [self.ledger]), *self.ids, *self.matured_ids, *self.others_ids, *self.others_ledgers}
