"""Columns that number the rows, or that give the target or an attribute away."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from fairautoml_api.spec import JobSpec

from ..samples import Sample
from ..serving.categories import Category
from ..serving.grammar import BLANK_TO_PANDAS, NO_NUMBER, casefold, is_numeric, spell, text_of
from ..serving.schema import Column
from ..wording import listing
from .features import feature_columns
from .groups import attribute_of
from .layout import Layout

_LIKE_AN_ID = re.compile(r"(?i:(^|[\W_])(id|idx|index|nbr|row|rownum|key))$|[a-z]I[dD]$")
_PANDAS_INDEX = re.compile(r"Unnamed: 0(\.\d+)?")
_NEARLY_ALL = 0.99
_LEAST_ROWS, _ROWS_TO_TRY = 100, 20_000
_MOST_LEVELS, _ROWS_PER_LEVEL = 128, 8
_ERROR_LEFT, _VARIANCE_LEFT = 0.1, 0.01


def numbers_the_rows(column: pd.Series, layout: Layout) -> bool:
    """Whole numbers that hardly repeat, though they lie so close that a measurement would have, many times over."""
    if _PANDAS_INDEX.fullmatch(column.name):
        return True
    if len(column) < _LEAST_ROWS or column.dtype.kind not in "iuf" or (column.iloc[:_LEAST_ROWS].dropna() % 1).any():
        return False
    values = column.dropna().to_numpy()
    has_long_files = 1 < len(layout.files) <= len(values) / 10
    if has_long_files and len(values) == len(column) and _counts_within_each_file(values, layout):
        return True
    if column.iloc[:_LEAST_ROWS].nunique() < _LEAST_ROWS / 2:
        return False
    gaps = np.diff(np.sort(values))
    if np.count_nonzero(gaps) < _NEARLY_ALL * (len(column) - 1):
        return False
    return bool(is_like_an_id(column.name) or np.median(gaps) <= (len(values) / 50 if gaps.all() else 2))


def is_like_an_id(name: str) -> bool:
    return bool(_LIKE_AN_ID.search(name))


def _counts_within_each_file(values: np.ndarray, layout: Layout) -> bool:
    places = np.arange(len(values)) if layout.kept is None else layout.kept
    offsets = values - places + np.repeat(layout.starts, [file.rows for file in layout.files])[places]
    return bool(offsets[0] in (0, 1) and (offsets == offsets[0]).all())


def column_notes(
    frame: pd.DataFrame,
    features: list[Column],
    row_numbers: list[str],
    everyone: Sample,
    train: np.ndarray,
    spec: JobSpec,
) -> Iterator[str]:
    """Only training rows are held against the target."""
    rows, target = train if everyone.has_outcome is None else train[everyone.has_outcome[train]], spec.data.target
    answers = {target: everyone.y[rows[:_ROWS_TO_TRY]]} if len(rows) else {}
    rows = (rows if len(rows) else train)[:_ROWS_TO_TRY]
    for name in spec.fairness.attributes:
        answers[name] = attribute_of(frame[name], spec.fairness).groups(frame[name].iloc[rows])[0] - 1
    found = list(_giveaways(features, everyone.x[rows], answers))
    for name in answers:
        if telling := [feature for feature, told in found if told == name]:
            advice = "is not known when a decision is made" if name == target else "stands in for it"
            what = f"the {'target' if name == target else 'attribute'} {name!r}"
            yield f"{listing(telling)} can give {what} away; list in data.exclude what {advice}."
    if row_numbers:
        yield f"Not used as a feature, as it numbers the rows: {listing(row_numbers)}."
    if unused := sorted(set(feature_columns(frame, spec)) - {*row_numbers, *(feature.name for feature in features)}):
        yield f"Not used as a feature, as it has one value or only rare ones: {listing(unused)}."
    codes = ((f, everyone.x[rows, place]) for place, f in enumerate(features) if isinstance(f, Category))
    if pooled := [feature.name for feature, own in codes if np.mean(own == len(feature.categories)) > 0.5]:
        yield f"Most values of {listing(pooled)} are rare, and pooled; if they are dates or amounts, save them plainly."
    for name in answers:
        values = [] if is_numeric(frame[name]) else map(spell, frame[name].dropna().unique())
        if words := sorted({value for value in values if value and value.lower() in NO_NUMBER}):
            yield f"{listing(words)} is a value of {name!r}; if it means a blank, list it in data.csv.nullValues."
    if ids := [feature.name for feature in features if _may_identify_people(frame[feature.name])]:
        yield f"{listing(ids)} looks like an id, but is a feature; set data.idColumn or data.exclude."
    categories = [feature for feature in features if isinstance(feature, Category)]
    spelled = {
        name: text_of if name in spec.data.categorical else spell for name in (*answers, *(f.name for f in categories))
    }
    if merged := [name for name, spelling in spelled.items() if _has_merged_spellings(frame[name], spelling)]:
        advice = "a feature in data.categorical keeps its zeros"
        yield f"Values that differ only in case, spacing or trailing zeros count as one in {listing(merged)}; {advice}."
    if blanked := [f.name for f in categories if not f.blank_means and frame[f.name].isin(BLANK_TO_PANDAS).any()]:
        yield f"NA, None and the like count as blanks in {listing(blanked)}, as a CSV request cannot tell them apart."


def _has_merged_spellings(column: pd.Series, spelling: Callable[[object], str]) -> bool:
    distinct = set() if is_numeric(column) else {str(value).strip() for value in column.dropna().unique()}
    return len(distinct) <= _ROWS_TO_TRY and len({casefold(spelling(value)) for value in distinct}) < len(distinct)


def _may_identify_people(column: pd.Series) -> bool:
    head = column.iloc[:_ROWS_TO_TRY]
    return column.dtype.kind in "iuf" and is_like_an_id(column.name) and head.nunique() > len(head) / 2


def _giveaways(features: list[Column], x: np.ndarray, answers: dict[str, np.ndarray]) -> Iterator[tuple[str, str]]:
    """Pairs of a feature and what it alone predicts almost without fail. Whole answers are classes, below 0 none."""
    for place, feature in enumerate(features):
        levels = _levels(x[:, place], isinstance(feature, Category))
        for name, answer in answers.items():
            tells = _tells_number if answer.dtype.kind == "f" else _tells_class
            if tells(levels, answer):
                yield feature.name, name


def _levels(values: np.ndarray, is_category: bool) -> np.ndarray:
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    most = max(min(_MOST_LEVELS, len(values) // (2 * _ROWS_PER_LEVEL)), 2)
    if is_category or len(distinct) <= most:
        return codes
    # By the middle of its ranks, so that a value which many rows share gets a level of its own.
    return ((counts.cumsum() - counts / 2) * most / len(values)).astype(np.int64)[codes] + np.isnan(values)


def _tells_class(levels: np.ndarray, classes: np.ndarray) -> bool:
    """Learns each level's class from the even rows, and takes the balanced error on the odd ones."""
    common = np.bincount(classes + 1)[classes + 1] >= 2 * _ROWS_PER_LEVEL
    levels, (names, classes) = levels[(kept := common & (classes >= 0))], np.unique(classes[kept], return_inverse=True)
    if (count := len(names)) < 2:
        return False
    learned, tried = (
        np.bincount(levels[half::2] * count + classes[half::2], minlength=(levels.max() + 1) * count).reshape(-1, count)
        for half in (0, 1)
    )
    guesses = (learned / np.maximum(learned.sum(axis=0), 1)).argmax(axis=1)
    hits = np.bincount(guesses, tried[np.arange(len(tried)), guesses], count) / np.maximum(tried.sum(axis=0), 1)
    return bool(1 - hits.mean() <= _ERROR_LEFT * (1 - 1 / count))


def _tells_number(levels: np.ndarray, values: np.ndarray) -> bool:
    ranks, size = pd.Series(values).rank().to_numpy(), levels.max() + 1
    counts = np.bincount(levels[::2], minlength=size)
    means = np.where(counts, np.bincount(levels[::2], ranks[::2], size) / np.maximum(counts, 1), ranks.mean())
    return bool(np.mean((ranks[1::2] - means[levels[1::2]]) ** 2) < _VARIANCE_LEFT * ranks.var())
