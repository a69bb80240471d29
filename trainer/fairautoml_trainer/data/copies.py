"""Tells copies of a row from people who are alike by chance.

Where chance makes twins, it makes more near twins: rows that differ in one column only. Copying makes none. So near
twins say how many rows can be expected to have a twin, and far more than that are copies.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairautoml_api.errors import invalid_data
from fairautoml_api.logs import without_query
from fairautoml_api.spec import JobSpec

from ..wording import listing
from .identity import contents_of, term_of
from .layout import Layout, Role
from .suspects import is_like_an_id

# The share of a table that may be taken for copies wrongly, or left in as copies, without changing a verdict.
_TOLERATED = 0.05
# Fewer rows than this can agree in anything by chance.
_NO_COINCIDENCE = 10
_ROWS_TO_TRY = 100_000
_ADVICE = "or set data.idColumn to the column that tells one person from another"


@dataclass(frozen=True)
class _Found:
    copies: np.ndarray
    inseparable: bool = False
    """Whether it also has copies among rows that are alike by chance, where nothing says which are which."""


def find_copies(
    frame: pd.DataFrame, features: list[str], halves: list[np.ndarray], spec: JobSpec, layout: Layout
) -> np.ndarray:
    """The rows to leave out, so that each person counts once. `halves` are the contents of alternate features."""
    data, copies = spec.data, np.zeros(len(frame), bool)
    # Rows that differ in one feature at most share one of the halves.
    share_a_half = any(pd.Series(half).duplicated().any() for half in halves)
    if not share_a_half and len(layout.files) == 1 and not _dates(frame, features):
        return copies
    tags = [data.target, *spec.fairness.attributes]
    columns = list(dict.fromkeys([*features, *tags, *filter(None, [data.weight_column, data.time_column])]))
    contents = halves[0] + halves[1] + contents_of(frame, columns[len(features) :])
    found = _find(frame, columns, contents, tags, layout)
    _refuse_overlap(found.copies, contents, spec, layout)
    if data.id_column:  # which keeps in one set whatever copies are left
        return found.copies
    if found.inseparable:
        raise invalid_data(
            "The table has copied rows, as oversampling or overlapping exports make, and so few kinds of row that they"
            f" cannot be told from people who are alike; remove the copies, {_ADVICE}."
        )
    frame, layout, contents = frame[~found.copies], layout.keep(~found.copies), contents[~found.copies]
    for changed in _may_change_with_a_copy(frame, [*features, *filter(None, [data.time_column])], contents, layout):
        rest, without = [name for name in columns if name not in changed], contents - contents_of(frame, changed)
        disguised = _find(frame, rest, without, tags, layout)
        _refuse_overlap(disguised.copies, without, spec, layout)
        if disguised.inseparable or disguised.copies.mean() > _TOLERATED:
            raise invalid_data(
                f"Rows come again with only {listing(changed)} changed, as in several snapshots of one table, so audit"
                f" rows would also train the model; keep one of each, list such a feature in data.exclude, {_ADVICE}."
            )
    return found.copies


def _find(frame: pd.DataFrame, columns: list[str], contents: np.ndarray, tags: list[str], layout: Layout) -> _Found:
    kinds, distinct = pd.factorize(contents)
    if len(distinct) == len(contents):
        return _Found(np.zeros(len(contents), bool))
    order = np.lexsort((layout.roles, kinds))  # of copies, the one that trains is kept
    counts = np.bincount(kinds)
    starts, turn = counts.cumsum() - counts, np.empty(len(kinds), np.int64)
    turn[order] = np.arange(len(kinds)) - np.repeat(starts, counts)
    examples = frame[columns].iloc[order[starts]]
    # Rows are copied by their label or their group, if not all alike.
    strata = [np.zeros(len(counts), np.int64), *(pd.factorize(term_of(examples[name]))[0] for name in tags)]

    in_a_twin_file = _in_twin_files(contents, layout)
    kept = np.maximum(counts - np.bincount(kinds, in_a_twin_file).astype(np.int64), 1)
    for stratum in strata:
        divisors = np.zeros(stratum.max() + 1, np.int64)
        np.gcd.at(divisors, stratum, kept)
        kept //= np.where(np.bincount(stratum) >= 2 * _NO_COINCIDENCE, divisors, 1)[stratum]

    # Copies show best among unusual rows, which chance seldom repeats.
    rarity = np.zeros(len(kept))
    for name in columns:
        values = pd.factorize(term_of(examples[name]))[0]
        rarity -= np.log(np.bincount(values, kept))[values]
    is_unusual = rarity > np.median(rarity)
    cells = [2 * stratum + is_unusual for stratum in strata]

    def totals(cell: np.ndarray, values: np.ndarray) -> np.ndarray:
        """For each stratum: in all its rows, and in its unusual ones."""
        usual, unusual = np.bincount(cell, values, (cell.max() | 1) + 1).reshape(-1, 2).T
        return np.array([usual + unusual, unusual])

    # A column that follows from the others has no near twins to show, so the one that shows most is believed.
    by_chance = [totals(cell, np.zeros(len(kept))) for cell in cells]
    for twins in _expected_twins(examples, distinct):
        by_chance = [np.maximum(most, totals(cell, twins)) for most, cell in zip(by_chance, cells, strict=True)]

    is_copied, is_doubtful = np.full(len(kept), by_chance[0][0, 0] < 1), np.zeros(len(kept), bool)
    for stratum, cell, expected in zip(strata, cells, by_chance, strict=True):
        repeated, sizes, rows = (totals(cell, values) for values in (kept > 1, np.ones(len(kept)), kept))
        is_beyond_chance = repeated > 2 * expected + _NO_COINCIDENCE
        has_many = (is_beyond_chance & (rows - sizes - expected > _TOLERATED * rows)).any(axis=0)
        is_copied |= ((is_beyond_chance[0] | has_many) & (expected[0] / 2 <= _TOLERATED * sizes[0]))[stratum]
        is_doubtful |= has_many[stratum]
    inseparable = bool((kept - 1)[is_doubtful & ~is_copied].sum() > _NO_COINCIDENCE)
    return _Found(turn >= np.where(is_copied, 1, kept)[kinds], inseparable)


def _expected_twins(examples: pd.DataFrame, contents: np.ndarray) -> Iterator[np.ndarray]:
    """For each column and kind of row: its near twins in that column, times the odds of its own value there."""
    for name in examples.columns:
        term = term_of(examples[name])
        same_value = _counts(term)
        yield (_counts(contents - term) - 1) * (same_value - 1) / np.maximum(len(term) - same_value, 1)


def _counts(words: np.ndarray) -> np.ndarray:
    codes = pd.factorize(words)[0]
    return np.bincount(codes)[codes]


def _in_twin_files(contents: np.ndarray, layout: Layout) -> np.ndarray:
    files, sums = layout.file_of_row, np.zeros(len(layout.files), np.uint64)
    np.add.at(sums, files, contents)
    return (pd.Series(sums).duplicated() & (np.bincount(files, minlength=len(sums)) >= _NO_COINCIDENCE)).to_numpy()[
        files
    ]


def _may_change_with_a_copy(
    frame: pd.DataFrame, names: list[str], contents: np.ndarray, layout: Layout
) -> Iterator[list[str]]:
    """The column in which most rows differ from one other; and those that say when or where a row was saved."""
    # By a sample of what is left without it, which keeps near twins together.
    cut, near_twins = np.uint64(np.iinfo(np.uint64).max // (len(frame) // _ROWS_TO_TRY + 1)), {}
    for name in names:
        rest = contents - term_of(frame[name])
        near_twins[name] = np.sum(_counts(rest[rest <= cut]) > 1) / min(len(frame), _ROWS_TO_TRY)
    if near_twins[most := max(names, key=near_twins.__getitem__)] > _TOLERATED:
        yield [most]
    stamps = [
        name
        for name in names
        if _dates(frame, [name]) or is_like_an_id(name) or _is_one_value_a_file(frame[name], layout)
    ]
    if stamps:
        yield stamps


def _dates(frame: pd.DataFrame, names: list[str]) -> list[str]:
    return [name for name in names if frame[name].dtype.kind == "M"]


def _is_one_value_a_file(column: pd.Series, layout: Layout) -> bool:
    for rows in (slice(0, 1000), slice(None)):
        if (np.diff(pd.factorize(column.iloc[rows])[0]) != 0)[np.diff(layout.file_of_row[rows]) == 0].any():
            return False
    return True


def _refuse_overlap(copies: np.ndarray, contents: np.ndarray, spec: JobSpec, layout: Layout) -> None:
    """Rows that the user keeps apart were meant to be unseen, so that many are not is more than a copy."""
    for role, uri in ((Role.AUDIT, spec.data.audit_uri), (Role.VALIDATION, spec.data.validation_uri)):
        own, others = layout.roles == role, layout.roles < role
        if uri and (share := (copies[own] & np.isin(contents[own], contents[others])).mean()) > _TOLERATED:
            where = layout.first(others & np.isin(contents, contents[own & copies]))
            message = f"{share:.0%} of the rows of {without_query(uri)} are also in the other files, first in {where}"
            raise invalid_data(f"{message}, so they would not be unseen; remove them there.")
