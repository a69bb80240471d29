"""Which columns the model reads, and what the training rows decide about them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairautoml_api.errors import invalid_spec
from fairautoml_api.spec import JobSpec

from ..fairness.disclosure import head_counts
from ..serving.categories import Category
from ..serving.grammar import BLANK_TO_PANDAS, as_numbers, casefold, is_numeric, spell, spellings, text_of
from ..serving.schema import Column, Quantity
from ..wording import listing
from .layout import Layout

# Rarer categories are pooled, so that a model stores no value that points at a person.
MIN_CATEGORY_ROWS = 10
_ROWS_TO_TRY = 20_000
_LOST_BY_CHANCE = 0.01


def feature_columns(frame: pd.DataFrame, spec: JobSpec) -> list[str]:
    return sorted(set(frame.columns) - spec.columns_with_a_role - set(spec.data.exclude), key=casefold)


def directions_of(features: list[Column], frame: pd.DataFrame, spec: JobSpec) -> dict[int, int]:
    """By the features' places. A column that was left out for having one value keeps any direction."""
    declared, field = spec.directions, "model.increasing or model.decreasing"
    if unread := sorted(declared.keys() - set(feature_columns(frame, spec))):
        raise invalid_spec(f"{field} names {listing(unread)}, which the model does not read; take that out.")
    if unordered := [each.name for each in features if each.name in declared and isinstance(each, Category)]:
        advice = "code it as numbers that are not in data.categorical, or take it out"
        raise invalid_spec(f"{field} names {listing(unordered)}, whose categories have no order; {advice}.")
    return {place: declared[each.name] for place, each in enumerate(features) if each.name in declared}


def can_tell_rows_apart(cells: pd.Series, is_category: bool) -> bool:
    """An export's date cannot, nor can a reference that each row has its own of."""
    if is_category:
        counts = (
            np.bincount(spellings(cells)[0]) if cells.nunique() < _ROWS_TO_TRY else cells.value_counts(dropna=False)
        )
        return bool(np.count_nonzero(counts) > 1 and counts.max() >= MIN_CATEGORY_ROWS)
    return any(varies(np.where(np.isfinite(each), each, np.nan)) for each in map(as_numbers, (cells[:100], cells)))


def varies(values: np.ndarray) -> bool:
    return not np.isnan(values).all() and bool((values != values[0]).any())


def with_origin(column: Quantity, typed: pd.Series, train: np.ndarray) -> Quantity:
    distinct = np.unique(as_numbers(typed.iloc[train[:_ROWS_TO_TRY]]))
    distinct = distinct[np.abs(distinct) < np.finfo(np.float32).max]
    middle = float(np.float32(np.median(distinct))) if len(distinct) else 0.0
    plain, shifted = (len(np.unique((distinct - origin).astype(np.float32))) for origin in (0, middle))
    return replace(column, origin=middle) if plain < shifted * (1 - _LOST_BY_CHANCE) else column


def with_categories(
    column: Category, cells: pd.Series, train: np.ndarray, people: np.ndarray | None, as_written: bool = False
) -> Category:
    """NA and the like stay values only where a blank can be taken to mean them, as CSV requests cannot differ."""
    codes, distinct = spellings(cells, text_of if as_written else spell)
    counts = head_counts(codes[train], len(distinct), None if people is None else people[train])
    common = {distinct[code] for code in np.flatnonzero(counts >= MIN_CATEGORY_ROWS) if code}
    words = set() if is_numeric(cells) else set(map(casefold, BLANK_TO_PANDAS & set(map(text_of, cells.unique()))))
    meant = sorted((name for name in common if casefold(name) in words), key=casefold)
    if (codes == 0).any() or len(meant) < len(words):
        common, meant = common - BLANK_TO_PANDAS, []
    return replace(column, categories=sorted(common, key=casefold), blank_means=meant)


def tells_spellings_apart(cells: pd.Series, layout: Layout) -> bool:
    """Whether one file has both 345.1 and 345.10. Two files may just differ in writing 1 as 1.0."""
    found = pd.DataFrame(
        {"file": layout.file_of_row, "written": spellings(cells, text_of)[0], "value": spellings(cells)[0]}
    )
    return bool(found.drop_duplicates().duplicated(["file", "value"]).any())
