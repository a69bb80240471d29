"""A row's set follows from a hash of who it is, so file order, format and later rows do not move it."""

import hashlib
import json
from dataclasses import dataclass, field

import numpy as np

from fairautoml_api.errors import invalid_data
from fairautoml_api.spec import DataSpec, JobSpec

from ..serving.bits import mix, unit_interval
from ..serving.dates import date_of
from ..serving.grammar import as_numbers, casefold
from .hashing import BLANK_WORD, digest
from .identity import id_words, repeats, sketch
from .layout import Role
from .rows import ParsedRows

SCHEME_VERSION = 2
_NO_ROWS = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Split:
    """Row positions, each set in the order of its hashes."""

    train: np.ndarray
    validation: np.ndarray
    audit: np.ndarray
    columns: list[str]
    """Those that say who a row is."""
    identities: np.ndarray
    people: np.ndarray | None
    scheme: str
    """What put rows in the audit set. After an @ comes a time split's start."""
    audit_sketch: str
    """Much the same for audits of much the same people."""
    duplicate_share: float
    notes: list[str]
    past: np.ndarray = field(default_factory=_NO_ROWS.copy)
    """Those from before a shift of the population, which count in no group."""
    earlier: np.ndarray = field(default_factory=_NO_ROWS.copy)
    """Those of them that help to fit, beside the three sets."""

    @property
    def sets(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.train, self.validation, self.audit


def goes_on_from(earlier_scheme: str, scheme: str) -> bool:
    """Whether an unchanged row that was not audited then is not audited now."""
    (then, _, earlier_start), (now, _, start) = (each.partition("@") for each in (earlier_scheme, scheme))
    return then == now and float(earlier_start or 0) <= float(start or 0)


def drawn_scheme(data: DataSpec, by_what: object, version: int = SCHEME_VERSION) -> str:
    return _scheme(version, data.split.seed, data.split.validation, data.split.audit, by_what)


def _scheme(version: int, *basis: object) -> str:
    return f"{version}:{hashlib.sha256(json.dumps([version, *basis]).encode()).hexdigest()[:16]}"


def hashes_of_people(ids: np.ndarray, seed: int) -> np.ndarray:
    return mix(mix(np.zeros_like(ids), ids), np.uint64(seed))


def split_rows(rows: ParsedRows, columns: list[str], contents: np.ndarray, spec: JobSpec) -> Split:
    frame, data, roles = rows.frame, spec.data, rows.layout.roles
    counts = repeats(contents, frame, spec, rows.layout)
    hashes = own = mix(identities := mix(contents, counts), np.uint64(data.split.seed))
    people, who = None, identities
    if data.id_column:
        ids = id_words(frame[data.id_column])
        hashes = np.where(ids != BLANK_WORD, hashes_of_people(ids, data.split.seed), own)
        people, who = np.unique(hashes, return_inverse=True)[1], np.where(ids != BLANK_WORD, ids, identities)

    scheme = drawn_scheme(data, casefold(data.id_column) if data.id_column else sorted(map(casefold, columns)))
    audit_share, validation_share, notes = data.split.audit, data.split.validation, []
    if data.time_column:
        times = as_numbers(frame[data.time_column])
        # The very latest rows may all be waiting for their outcomes.
        first = _start_of_the_latest(times[rows.has_outcome] if rows.has_outcome.any() else times, data)
        roles[times >= first] = Role.AUDIT
        scheme = f"{_scheme(SCHEME_VERSION, casefold(data.time_column))}@{first!r}"
        audit_share, validation_share = 0, validation_share / (1 - audit_share)
        shown = date_of(first) if frame[data.time_column].dtype.kind == "M" else f"{first:.15g}"
        notes.append(f"The audit rows are the {np.mean(times >= first):.0%} with {data.time_column!r} from {shown} on.")
    elif data.audit_uri:
        scheme, audit_share = _scheme(SCHEME_VERSION, digest(np.sort(contents[roles == Role.AUDIT]))), 0
    bands = [audit_share, audit_share + (0 if data.validation_uri else validation_share)]
    drawn = np.array([Role.AUDIT, Role.VALIDATION, Role.ANY], np.int8)[
        np.searchsorted(bands, unit_interval(hashes), "right")
    ]
    order = np.argsort(own) if people is None else np.lexsort((own, hashes))
    in_order = np.where(roles == Role.ANY, drawn, roles)[order]
    train, validation, audit = (order[in_order == role] for role in Role)
    if min(map(len, (train, validation, audit))) == 0:
        units = "rows" if people is None else f"values of {data.id_column!r}"
        raise invalid_data(f"There are too few {units} to fill three sets; add more.")
    if people is not None and roles.any() and (known := np.intersect1d(people[audit], np.delete(people, audit))).size:
        notes.append(f"{len(known):,} people in the audit also have other rows that the search saw.")
    facts = scheme, sketch(who[audit]), float(np.mean(counts > 0)), notes
    return Split(train, validation, audit, columns, identities, people, *facts)


def _start_of_the_latest(times: np.ndarray, spec: DataSpec) -> float:
    """Rows of one time stay together, so the audit's share is only as near the spec's as that allows."""
    distinct, counts = np.unique(times, return_counts=True)
    if len(distinct) < 2:
        raise invalid_data(f"data.timeColumn {spec.time_column!r} has one value, so no rows are later.")
    later = 1 - counts.cumsum()[:-1] / len(times)
    return float(distinct[1 + np.argmin(np.abs(later - spec.split.audit))])
