"""From rows to sums, which are all that leaves the pod."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import duckdb
import numpy as np
import pandas as pd

from fairautoml_api.errors import JobError, invalid_data, invalid_spec
from fairautoml_api.release_status import RowCounts
from fairautoml_api.spec import MonitorSpec
from fairautoml_api.status import Reason

from ..audit.answers import UnreadableAnswers, decisions_of, readable_labels
from ..data.sources.parts import Wanted
from ..data.target import is_filled
from ..fairness.constraint import Constraint
from ..fairness.estimates import MIN_REPORTED_PEOPLE
from ..fairness.limits import MaxLoss
from ..fairness.metrics import Comparison
from ..samples import Sample
from ..serving.grammar import casefold, numbers, spell, spellings
from ..serving.schema import Date
from ..wording import listing
from . import kserve, sequential
from .columns import Columns, about
from .groups import BLANK, Grouper
from .ids import NO_ID, IdSet, hashes_of
from .lookups import Lookup
from .policy import Decider, Watched
from .spans import DAY, Spans
from .tracks import SUMS

SideTable = Callable[[str, str, bool], Iterator[Columns]]
"""Reads the id and that column of monitor.attributes or monitor.outcomes; and if it must have it, checks that."""


@dataclass
class Counts:
    rows: RowCounts = field(default_factory=RowCounts)
    sums: dict[tuple[int, int, int, str], np.ndarray] = field(
        default_factory=lambda: defaultdict(lambda: np.zeros(SUMS))
    )
    """By day, constraint, comparison and group."""
    latest: dict[int, float] = field(default_factory=dict)
    """The time of each day's last row."""

    def add(self, other: "Counts") -> None:
        self.rows += other.rows
        for key, sums in other.sums.items():
            self.sums[key] += sums
        self.latest |= {day: max(time, self.latest.get(day, time)) for day, time in other.latest.items()}


@dataclass
class Counter:
    monitor: MonitorSpec
    watched: Watched
    decider: Decider | None
    spans: Spans
    others: IdSet
    side_table: SideTable
    database: duckdb.DuckDBPyConnection

    def __post_init__(self) -> None:
        self._grouper, self._attributes = Grouper(self.watched.spec.fairness), dict[str, Lookup]()
        target, labels = self.watched.target, self.monitor.traffic.decision_labels.values()
        known = {"", *(each for own in readable_labels(target) for each in own)}
        if target.classes and (unknown := [each for each in labels if casefold(spell(each)) not in known]):
            message = f"monitor.traffic.decisionLabels gives {listing(unknown)}"
            raise invalid_spec(f"{message}, but the model's labels are {listing(target.labels)}.")
        self.id_column = self.monitor.traffic.id_column or self.watched.spec.data.id_column

    @cached_property
    def wanted(self) -> Wanted:
        traffic, features = self.monitor.traffic, self.decider.columns if self.decider else []
        roles = traffic.decision_column, traffic.id_column, traffic.time_column, traffic.version_column
        named = [*filter(None, roles), *(features or []), *self._grouper.attributes]
        return Wanted(
            traffic.csv, named, only=None if features is None else {*map(casefold, [*named, self.id_column or ""])}
        )

    def count(
        self, columns: Columns, written: float, ids: IdSet, is_mature: bool, is_read_again: bool = False
    ) -> tuple[Counts, IdSet]:
        """A file is counted as it comes for the rates that need no outcome, and at outcomes.delay for the others."""
        times, hashes = self._times(columns, written), self._hashes(columns)
        is_ours = self._are_of_this_version(columns, times, written) & ~self.others.holds(hashes)
        decisions = self._decisions(columns, is_ours)
        decided = np.flatnonzero(is_ours & ~np.isnan(decisions))
        ids, is_first = ids.with_new(hashes[decided])
        chosen = decided[is_first & ((hashes[decided] != NO_ID) | (not is_read_again))]
        codes, is_unjoined = self._groups(columns, chosen, hashes[chosen])
        outcomes = self._outcomes.find(hashes[chosen], np.nan) if is_mature else np.full(len(chosen), np.nan)
        counts = self._sums(times[chosen], codes, decisions[chosen], outcomes, is_mature)
        if is_mature:
            counts.rows = RowCounts(matured=len(chosen), without_outcome=int(np.isnan(outcomes).sum()))
        else:
            counts.rows = RowCounts(
                rows=len(chosen),
                repeated=len(decided) - len(chosen),
                undecided=int(is_ours.sum()) - len(decided),
                of_other_versions=int((~is_ours).sum()),
                unjoined=int(is_unjoined.sum()),
                without_group=int(np.logical_or.reduce([own == BLANK for own in codes.values()]).sum()),
            )
        return counts, ids

    def has_ids(self, columns: Columns) -> bool:
        return columns.is_log or self.id_column in columns

    def _hashes(self, columns: Columns) -> np.ndarray:
        if not self.has_ids(columns) and not self.monitor.traffic.id_column:
            return np.full(len(columns), NO_ID)
        return hashes_of(columns.array(kserve.ID if columns.is_log else self.id_column or ""), self.database)

    def _times(self, columns: Columns, written: float) -> np.ndarray:
        if not (name := self.monitor.traffic.time_column) or columns.is_log:
            return np.full(len(columns), written)
        formats = list(filter(None, [columns.csv.date_format]))
        advice = "are no dates; write them as in 2027-01-31, or set data.csv.dateFormat"
        moments = columns.typed(Date(name, formats=formats), advice, keep_text=True)
        times = (moments.to_numpy("datetime64[ms]") - np.datetime64(0, "ms")) / np.timedelta64(1, "s")
        return np.where((times > 0) & (times < written), times, written)  # the others are blanks, or stand for them

    def _are_of_this_version(self, columns: Columns, times: np.ndarray, written: float) -> np.ndarray:
        if not (name := self.monitor.traffic.version_column) or columns.is_log:
            return self.spans.hold(times, np.where(times % DAY, times, np.minimum(times + DAY - 1, written)))  # a date
        codes, versions = spellings(columns.series(name))
        return (np.char.lstrip(versions, "vV") == self.spans.version)[codes] & (times >= self.spans.since)

    def _decisions(self, columns: Columns, is_ours: np.ndarray) -> np.ndarray:
        traffic = self.monitor.traffic
        if name := kserve.DECISION if columns.is_log else traffic.decision_column:
            return self._coded(
                columns, name, "map them in monitor.traffic.decisionLabels", traffic.decision_labels, is_ours
            )
        assert self.decider
        as_text = set(map(casefold, self.watched.spec.data.categorical))
        names = self.decider.columns or list(columns.spellings.values())
        if missing := [each for each in names if each not in columns]:
            advice = "add them, or if it has the decisions, name monitor.traffic.decisionColumn"
            raise JobError(
                Reason.COLUMN_NOT_FOUND, f"{columns.uri} lacks the version's inputs {listing(missing)}; {advice}."
            )
        frame = pd.DataFrame({each: columns.series(each, keep_text=casefold(each) in as_text) for each in names})
        decisions = np.full(len(columns), np.nan)
        if is_ours.any():
            decisions[is_ours] = decisions_of(self.decider.decide(frame[is_ours]), self.watched.target, is_ours.sum())
        return decisions

    def _coded(
        self, columns: Columns, name: str, advice: str, labels: dict[str, int | str], matters: np.ndarray
    ) -> np.ndarray:
        """Class codes or numbers, with NaN for a blank."""
        target, cells = self.watched.target, columns.series(name, words_are_values=self.watched.target.classes > 2)
        coded = np.full(len(cells), np.nan)
        if labels:
            (codes, logged), meant = (
                spellings(cells),
                {casefold(spell(each)): spell(own) for each, own in labels.items()},
            )
            cells = pd.Series(pd.Categorical([meant.get(casefold(each), each) for each in logged]).take(codes))
        if columns.is_log and target.classes:  # as where a caller asked for scores
            codes, logged = spellings(cells)
            matters = matters & np.isin(list(map(casefold, logged)), readable_labels(target))[codes]
        elif columns.is_log:
            cells = pd.to_numeric(cells, errors="coerce")
        if not target.classes and (values := numbers(cells)) is not None:
            return np.where(np.isfinite(values), values, np.nan)
        try:
            if (matters := matters & is_filled(cells)).any():
                coded[matters] = decisions_of(cells[matters], target, matters.sum())
        except UnreadableAnswers:
            kind = f"none of the model's labels, {listing(target.labels)}" if target.classes else "no numbers"
            counts = cells[matters].value_counts()  # a value of few rows could point at them
            common = listing(counts.index[counts >= MIN_REPORTED_PEOPLE]) or "others"
            raise invalid_data(f"In {columns.uri}, some values of {name!r} ({common}) are {kind}; {advice}.") from None
        return coded

    def _groups(
        self, columns: Columns, chosen: np.ndarray, hashes: np.ndarray
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Each attribute's codes, and which rows lack one even after the join."""
        codes, is_unjoined = {}, np.zeros(len(chosen), bool)
        for name in self._grouper.attributes:
            if name not in columns and not self.monitor.attributes and not columns.is_log:
                advice = "add it, or join it by monitor.attributes"
                raise JobError(Reason.COLUMN_NOT_FOUND, f"{columns.uri} lacks the attribute {name!r}; {advice}.")
            own = self._grouper.codes(name, columns)[chosen] if name in columns else np.zeros(len(chosen), np.int16)
            if self.monitor.attributes and (is_blank := own == BLANK).any():
                own[is_blank] = self._attribute(name, is_needed=name not in columns).find(hashes[is_blank], BLANK)
                is_unjoined |= own == BLANK
            codes[name] = own
        return codes, is_unjoined

    def _attribute(self, name: str, is_needed: bool) -> Lookup:
        if name not in self._attributes:
            with about("attributes"):
                parts = (
                    (self._hashes(each), self._grouper.codes(name, each))
                    for each in self.side_table("attributes", name, is_needed)
                )
                self._attributes[name] = Lookup.of(parts, lambda codes: codes != BLANK)
        return self._attributes[name]

    @cached_property
    def _outcomes(self) -> Lookup:
        assert self.monitor.outcomes
        name, advice = self.monitor.outcomes.column or self.watched.spec.data.target, "spell the outcomes so"
        with about("outcomes"):
            parts = (
                (self._hashes(each), self._coded(each, name, advice, {}, np.ones(len(each), bool)))
                for each in self.side_table("outcomes", name, True)
            )
            return Lookup.of(parts, np.isfinite)

    def _sums(
        self, times: np.ndarray, codes: dict[str, np.ndarray], decisions: np.ndarray, y: np.ndarray, is_mature: bool
    ) -> Counts:
        kind, constraints = (
            np.int64 if self.watched.target.classes else np.float64,
            self.watched.spec.fairness.constraints,
        )
        day_of_row, days = pd.factorize((times // DAY).astype(np.int64))
        counts = Counts(latest=dict(zip(days.tolist(), pd.Series(times).groupby(day_of_row).max(), strict=True)))
        cells = [self._grouper.cells(each, codes) for each in constraints]
        sample = Sample(np.empty((len(y), 0)), np.nan_to_num(y).astype(kind), [own for own, _ in cells])
        sample.has_outcome = ~np.isnan(y)
        for constraint, (_, groups) in zip(self.watched.constraints, cells, strict=True):
            for place, comparison in enumerate(constraint.comparisons):
                if comparison.needs_outcomes == is_mature:
                    keys = day_of_row * (width := len(groups) + 1) + replace(constraint, groups=groups).cells(
                        sample, comparison
                    )
                    sums = np.zeros((len(days) * width, SUMS))
                    for column, values in enumerate(_terms(constraint, comparison, sample, decisions.astype(kind))):
                        sums[:, column] = np.bincount(keys, values, len(sums))
                    for day, group in np.argwhere(sums.reshape(-1, width, SUMS)[:, :-1, 0]).tolist():
                        counts.sums[int(days[day]), constraint.index, place, groups[group]] = sums[day * width + group]
        return counts


def _terms(constraint: Constraint, comparison: Comparison, sample: Sample, decisions: np.ndarray) -> list[np.ndarray]:
    """Each row's part in each of a track's sums."""
    values, is_cap = comparison.values(sample, decisions), isinstance(constraint.limit, MaxLoss)
    if not ((values >= 0) & (is_cap | (values <= 1))).all():
        raise invalid_spec(f"{constraint.name} cannot be watched: the test needs losses from 0 up, or rates up to 1.")
    gains = sequential.log_gains_on_a_cap(values, constraint.limit.bound) if is_cap else []
    return [np.ones(len(values)), values, values**2, *gains]
