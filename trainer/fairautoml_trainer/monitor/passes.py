"""One pass: the files that are new, and then the cohorts whose outcomes are due."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np

from fairautoml_api.base import digest, seconds_of
from fairautoml_api.errors import JobError, invalid_data, invalid_spec
from fairautoml_api.spec import MonitorSpec
from fairautoml_api.status import EXIT_RETRY, Reason

from ..data.sources import csv_parser
from ..data.sources.parts import Wanted
from ..data.sources.prefixes import Listed, Prefix
from ..serving.grammar import casefold
from ..serving.schema import Unreadable
from . import kserve
from .columns import Columns, about, read_columns
from .counting import Counter, Counts
from .ids import KEY_VARIABLE, IdSet, hash_key
from .ledger import Ledger, content_of
from .policy import Decider, Watched
from .spans import DAY, Spans, moment
from .state import Blobs, State
from .verdicts import take_in

logger = logging.getLogger(__name__)
_PATIENCE = 7 * DAY
"""How long a file waits for a table that it is to be joined to."""
_LOGS_AT_ONCE = 5000


@dataclass
class Traffic:
    """The files that may hold a version's rows."""

    monitor: MonitorSpec
    spans: Spans
    base: Path

    @cached_property
    def prefix(self) -> Prefix:
        return Prefix(self.monitor.traffic.uri, self.monitor.traffic.s3, self.base)

    @cached_property
    def files(self) -> list[Listed]:
        traffic, spans = self.monitor.traffic, self.spans
        with about("traffic"):
            times = np.array([file.modified for file in self.prefix.files])
        first = min(spans.periods[0][0], spans.made) if traffic.version_column else spans.periods[0][0]
        may_hold = times >= max(spans.since, first) if self.says_whose_rows_are else spans.hold(times)
        return [self.prefix.files[place] for place in np.flatnonzero(may_hold)]

    @property
    def says_whose_rows_are(self) -> bool:
        return bool(self.monitor.traffic.time_column or self.monitor.traffic.version_column)

    @cached_property
    def listing(self) -> str:
        return digest([self.monitor.to_json_dict(), [file[1:] for file in self.files]], 32)

    def has_news(self, state: State, now: float) -> bool:
        return state.listing != self.listing or (state.idle_until is not None and now >= state.idle_until)


@dataclass
class Pass:
    traffic: Traffic
    watched: Watched
    decider: Decider | None
    state: State
    blobs: Blobs
    scratch: Path
    now: float
    faults: list[JobError] = field(default_factory=list)
    """A file that cannot be read holds up no other, and is tried again."""
    _waits: list[str] = field(default_factory=list)

    def run(self) -> None:
        """Brings the state up to date."""
        state, monitor, constraints = self.state, self.traffic.monitor, self.watched.constraints
        if not monitor.outcomes and all(each.needs_outcomes for each in constraints):
            raise invalid_spec("Each of this version's constraints needs labels; give monitor.outcomes.")
        if (check := digest(hash_key(), 4)) != state.key_check and (state.ids or state.names):
            raise invalid_spec(f"{KEY_VARIABLE} has changed; put it back, or give monitor.restartToken a new value.")
        state.key_check = check
        self._ledger, self._counts = Ledger(self.traffic.prefix, state, self.blobs), Counts()
        self._logs = kserve.Logs(self.traffic.prefix, monitor.traffic, self.scratch)
        state.status.waiting_files = state.status.changed_files = 0
        others = IdSet.load(state.others_ids, self.blobs, self.scratch)
        with csv_parser() as self._database:
            self._counter = Counter(
                monitor, self.watched, self.decider, self.traffic.spans, others, self._side_table, self._database
            )
            new = [file for file in self.traffic.files if not self._ledger.has_read(file)]
            state.ids = self._read(new, state.ids, is_mature=False)
            needs_outcomes = any(each.needs_outcomes for own in constraints for each in own.comparisons)
            state.idle_until = self._read_cohorts() if monitor.outcomes and needs_outcomes else None
        take_in(state, self._counts, self.watched, monitor.outcomes is not None)
        state.notes += [*self._waits[:1], *self._outcome_notes()]
        state.status.files, state.status.unreadable_files = len(self._ledger.entries), len(self.faults)
        state.ledger, state.listing = self._ledger.store(self.blobs, self.scratch), self.traffic.listing
        if self.faults or state.status.waiting_files:
            state.idle_until = self.now

    @property
    def _delay(self) -> float:
        return seconds_of(outcomes.delay) if (outcomes := self.traffic.monitor.outcomes) else 0

    def _read_cohorts(self) -> float | None:
        """Returns when the next is due. The state holds no decisions, so a cohort's files are read a second time."""
        young = {key: entry for key, entry in self._ledger.entries.items() if not entry.matured}
        due = {key for key, entry in young.items() if entry.time + self._delay <= self.now}
        listed = {self._ledger.key_of(file): file for file in self.traffic.files}
        for key in due - listed.keys():
            young[key].matured = True
            self.state.status.expired_files += young[key].rows > 0
        cohorts = [file for key, file in listed.items() if key in due]
        self.state.matured_ids = self._read(cohorts, self.state.matured_ids, is_mature=True)
        return min((entry.time + self._delay for entry in young.values() if not entry.matured), default=None)

    def _read(self, files: list[Listed], stored_ids: list[str], is_mature: bool) -> list[str]:
        if not files:
            return stored_ids
        logger.info("Reading %s files%s", f"{len(files):,}", " for their outcomes" * is_mature)
        self._ids = IdSet.load(stored_ids, self.blobs, self.scratch)
        for file in (each for each in files if not kserve.is_log(each)):
            with self._setting_faults_aside(self.traffic.prefix.uri_of(file)):
                self._read_table(file, is_mature)
        for _, of_one_day in groupby(filter(kserve.is_log, files), lambda file: file.modified // DAY):
            logs = list(of_one_day)
            for start in range(0, len(logs), _LOGS_AT_ONCE):
                with self._setting_faults_aside(self.traffic.prefix.uri):
                    self._read_logs(logs[start : start + _LOGS_AT_ONCE], is_mature)
        return self._ids.store(self.blobs)

    def _read_table(self, file: Listed, is_mature: bool) -> None:
        part = self.traffic.prefix.fetch(file, self.scratch)
        if not is_mature and self._ledger.passes_over(file, part):
            part.copy.unlink()
            return
        counts, ids, earlier = Counts(), self._ids, self._ledger.entry_of(file)
        is_read_again = bool(not is_mature and earlier and earlier.rows)
        for columns in read_columns(part, self._counter.wanted, self._database):
            if is_read_again and not self._counter.has_ids(columns):
                self.state.status.changed_files += 1
                return
            more, ids = self._counter.count(columns, file.modified, ids, is_mature, is_read_again)
            counts.add(more)
        if self._accepts(counts, ids, [file], is_mature) and not is_mature:
            time = max(counts.latest.values(), default=file.modified)
            self._ledger.enter(file, content_of(part), counts.rows.rows + counts.rows.repeated, time)

    def _read_logs(self, files: list[Listed], is_mature: bool) -> None:
        found = self._logs.exchanges(files, self._counter.wanted.named, self.now)
        self.faults += found.faults
        self.state.status.waiting_files += len(found.waiting)
        counts, ids = Counts(), self._ids
        if found.columns:
            counts, ids = self._counter.count(found.columns, files[-1].modified, ids, is_mature)
        if self._accepts(counts, ids, found.rows, is_mature) and not is_mature:
            for file, rows in found.rows.items():
                self._ledger.enter(file, 0, rows, file.modified)

    def _accepts(self, counts: Counts, ids: IdSet, files: Iterable[Listed], is_mature: bool) -> bool:
        """Counts the files, unless the table that they are joined to seems to be behind. Outcomes may be known only
        of the few who were approved, so of those one is enough."""
        files, own, status = list(files), counts.rows, self.state.status
        if own.rows:
            status.last_traffic_time = max(status.last_traffic_time or "", moment(files[-1].modified))
        half_the_usual = own.rows * (1 - status.unjoined / max(status.rows, 1)) / 2
        is_behind = 0 < own.matured == own.without_outcome if is_mature else own.rows - own.unjoined < half_the_usual
        if is_behind and self.now - max(file.modified for file in files) < _PATIENCE + self._delay * is_mature:
            status.waiting_files += len(files)
            found, among = (0, own.matured) if is_mature else (own.rows - own.unjoined, own.rows)
            table = "outcomes" if is_mature else "attributes"
            self._waits.append(f"Of {among:,} ids that are due, monitor.{table} has {found:,}; they wait up to a week.")
            return False
        self._counts.add(counts)
        self._ids = ids
        for file in files if is_mature else ():
            self._ledger.entries[self._ledger.key_of(file)].matured = True
        return True

    def _side_table(self, section: str, name: str, is_needed: bool) -> Iterator[Columns]:
        """Some of its files may be of other columns."""
        named, prefix, has_it = (
            [self.traffic.monitor.traffic.id_column or "", name],
            self._prefix_of(section),
            set[bool](),
        )
        wanted = Wanted(getattr(self.traffic.monitor, section).csv, named, only={*map(casefold, named)})
        for file in prefix.files:
            for columns in read_columns(prefix.fetch(file, self.scratch), wanted, self._database):
                has_it.add(name in columns)
                yield from [columns] * (name in columns)
        if is_needed and has_it == {False}:
            raise JobError(Reason.COLUMN_NOT_FOUND, f"The table of monitor.{section} has no column {name!r}.")

    def _prefix_of(self, section: str) -> Prefix:
        return Prefix(getattr(self.traffic.monitor, section).uri, self.traffic.monitor.traffic.s3, self.traffic.base)

    def _outcome_notes(self) -> list[str]:
        """A wrong URI must not go unseen until the first cohort is due."""
        with suppress(JobError):
            if not self.traffic.monitor.outcomes or self._prefix_of("outcomes").files:
                return []
        return ["monitor.outcomes.uri has no files that can be listed as yet."]

    @contextmanager
    def _setting_faults_aside(self, uri: str) -> Iterator[None]:
        try:
            with about("traffic"):
                yield
        except JobError as error:
            if error.reason.exit_code == EXIT_RETRY and error.reason != Reason.DATA_CHANGING:
                raise
            self.faults.append(error)
        except Unreadable as error:
            self.faults.append(invalid_data(f"The version cannot be run on {uri}: {error}"))
        except (ValueError, TypeError, OverflowError, NotImplementedError) as error:  # whose text may quote a row
            self.faults.append(invalid_data(f"{uri} has a value that cannot be read ({type(error).__name__})."))
