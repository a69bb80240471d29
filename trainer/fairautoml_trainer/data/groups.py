"""Forms each constraint's groups, and refuses those that cannot be compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairautoml_api.errors import JobError, invalid_data, invalid_spec
from fairautoml_api.spec import ConstraintSpec, FairnessSpec
from fairautoml_api.status import Reason

from ..capacity import MOST_GROUPS
from ..fairness.constraint import Constraint
from ..fairness.disclosure import head_counts
from ..fairness.limits import limit_of
from ..fairness.metrics import METRICS
from ..losses import Loss
from ..refusals import Refusal, adding, for_each, setting
from ..samples import Sample
from ..serving.categories import Category
from ..serving.grammar import BLANK_TO_PANDAS, casefold, is_numeric, number_of, numbers, spell, spellings
from ..serving.groups import Attribute, GroupKey, GroupReader, group_name, intersect
from ..serving.schema import Column
from ..wording import listing
from .features import MIN_CATEGORY_ROWS, with_categories
from .rows import ParsedRows

BLANK, RARE = "(blank)", "(rare, pooled)"
MIN_AUDIT_ROWS = 30
MAX_BLANK_SHARE = 0.2
_LOOKS_CONTINUOUS = 20


@dataclass(frozen=True)
class Grouping:
    codes: np.ndarray
    names: list[str]
    """The constrained groups, then the unconstrained ones, then the blank if there is one."""
    reader: GroupReader
    reference: int | None


def form_groups(
    frame: pd.DataFrame, spec: ConstraintSpec, fairness: FairnessSpec, weights: np.ndarray | None
) -> Grouping:
    attributes = [attribute_of(frame[name], fairness) for name in spec.attributes]
    codes, keys = intersect(attributes, frame)
    _check_group_count(len(keys), spec.attributes)
    listed = [spell(name) for name in spec.unconstrained_groups]
    _refuse_ambiguous_exemptions(listed, spec.attributes, keys)
    reader = GroupReader(attributes, [], listed)
    constrained = [key for key in keys if all(key) and not reader.exempts(key)]
    exempt = [
        (key, rows) for key, rows in zip(keys, np.bincount(codes), strict=True) if all(key) and reader.exempts(key)
    ]
    # The name of a group that few rows are in could point at their people.
    named = constrained + [key for key, rows in exempt if rows >= MIN_CATEGORY_ROWS]
    rare = [key for key, rows in exempt if rows < MIN_CATEGORY_ROWS]
    place = {key: index for index, key in enumerate(named)} | dict.fromkeys(rare, len(named))
    names, columns = [*map(group_name, named), *[RARE] * bool(rare)], listing(spec.attributes)
    codes = np.array([place.get(key, len(names)) for key in keys])[codes]
    if len(constrained) < 2:
        found = f"only the group {names[0]!r}" if constrained else "no group"
        advice = "use data with at least two, or another attribute"
        raise invalid_data(f"{columns} gives {found} to constrain; {advice}.")
    blank_share = np.average(codes == len(names), weights=weights)
    if blank_share > MAX_BLANK_SHARE and not fairness.allow_many_blanks:
        raise Refusal(
            Reason.INVALID_DATA,
            f"{columns} is blank in {blank_share:.0%} of the rows, which no constraint would cover; fill it in, or set"
            " fairness.allowManyBlanks to true.",
            setting("fairness.allowManyBlanks", True),
        )
    reader.constrained = [list(key) for key in constrained]
    return Grouping(
        codes, [*names, BLANK] if blank_share else names, reader, _reference(spec, names[: len(constrained)])
    )


def _reference(spec: ConstraintSpec, constrained: list[str]) -> int | None:
    if spec.reference_group is None:
        return None
    if (name := casefold(spell(spec.reference_group))) not in (names := list(map(casefold, constrained))):
        message = (
            f"referenceGroup is {spec.reference_group!r}, which is no constrained group of {listing(spec.attributes)}"
        )
        raise JobError(Reason.LABEL_NOT_FOUND, f"{message}; set it to one of {listing(constrained, 20)}.")
    return names.index(name)


def _check_group_count(count: int, attributes: list[str]) -> None:
    if count > MOST_GROUPS:
        message = f"{listing(attributes)} gives {count:,} groups, over the limit of {MOST_GROUPS}"
        raise JobError(Reason.TABLE_TOO_LARGE, f"{message}; merge or bin its values in fairness.groups.")


def _refuse_ambiguous_exemptions(listed: list[str], attributes: list[str], keys: list[GroupKey]) -> None:
    """Where sex and race are both coded 1 and 2, a bare 2 must not exempt all women."""
    for value in listed:
        owners = [
            name
            for place, name in enumerate(attributes)
            if any(casefold(key[place]) == casefold(value) for key in keys)
        ]
        if len(owners) > 1:
            message = f"unconstrainedGroups lists {value!r}, a value of each of {listing(owners)}"
            raise invalid_spec(f"{message}; say which, as in {f'{owners[-1]}={value}'!r}.")


def attribute_of(column: pd.Series, fairness: FairnessSpec) -> Attribute:
    name = column.name
    grouping = next((grouping for grouping in fairness.groups if grouping.attribute == name), None)
    if grouping is None:
        counts = (counts := column.value_counts())[counts > 0]
        too_thin = counts.min() < MIN_AUDIT_ROWS or len(counts) > MOST_GROUPS
        values = (number_of(spell(value).replace(",", ".")) for value in counts.index[:_LOOKS_CONTINUOUS])
        if len(counts) >= _LOOKS_CONTINUOUS and too_thin and None not in values:
            message = f"{name!r} is a number with {len(counts):,} values; give it bins in fairness.groups."
            known = numbers(column)
            cuts = (
                [0] if known is None else sorted({float(f"{cut:.2g}") for cut in np.nanquantile(known, [1 / 3, 2 / 3])})
            )
            raise Refusal(Reason.GROUP_TOO_SMALL, message, adding("fairness.groups", {"attribute": name, "bins": cuts}))
        _check_group_count(len(counts), [name])
        return Attribute(name)
    if grouping.bins:
        if not is_numeric(column):
            raise invalid_data(f"{name!r} holds text, so it cannot have bins; use merge instead.")
        return Attribute(name, bins=grouping.bins)
    merged: dict[str, str] = {}
    for group in grouping.merge or []:
        for value in map(spell, group.values):
            if any(casefold(known) == casefold(value) and other != group.name for known, other in merged.items()):
                raise invalid_spec(f"fairness.groups puts {value!r} in two groups; keep it in one.")
            merged[value] = group.name
    present = set(map(casefold, spellings(column)[1]))
    if absent := [value for value in merged if casefold(value) not in present]:
        # A slip of the pen would move people into the wrong group without a sign.
        message = f"fairness.groups merges {listing(absent)}, which {name!r} never holds; correct or remove it."
        raise JobError(Reason.LABEL_NOT_FOUND, message)
    return Attribute(name, merged=merged, rest=grouping.rest)


def with_columns(reader: GroupReader, rows: ParsedRows, may_be_served: bool) -> GroupReader:
    """Adds how a model that reads groups is to read each attribute."""

    def column_of(name: str) -> Column:
        if not isinstance(column := rows.schema[name], Category):
            return column
        column = with_categories(column, cells := rows.frame[name], np.arange(len(cells)), None)
        if may_be_served and len(column.blank_means) != 1 and cells.isin(BLANK_TO_PANDAS).any():
            message = f"{name!r} holds NA, None or the like, which a CSV request cannot tell from its other blanks"
            raise invalid_data(f"{message}; rename that group, or list it in data.csv.nullValues.")
        return column

    return replace(reader, columns=[column_of(attribute.name) for attribute in reader.attributes])


def build_constraints(fairness: FairnessSpec, groupings: list[Grouping], loss: Loss) -> list[Constraint]:
    return [
        Constraint(
            index=index,
            name=name,
            metric=spec.metric,
            comparisons=METRICS[spec.metric](spec, loss),
            groups=grouping.names,
            constrained=len(grouping.reader.constrained),
            limit=limit_of(spec, grouping.reference),
            target_bound=limit_of(spec, grouping.reference),
        )
        for index, (spec, name, grouping) in enumerate(
            zip(fairness.constraints, fairness.constraint_names(), groupings, strict=True)
        )
    ]


def _heads(cells: np.ndarray, count: int, sample: Sample) -> np.ndarray:
    """Unequal weights make rows count for less, by Kish's formula."""
    heads = head_counts(cells, count, sample.people)
    if sample.weights is None:
        return heads
    totals, squares = (np.bincount(cells, sample.weights**power, count)[:count] for power in (1, 2))
    return np.minimum(heads, totals**2 / np.maximum(squares, 1e-300))


def check_group_sizes(
    constraints: list[Constraint], everyone: Sample, sets: Sequence[np.ndarray], pool: Sample, audit_share: float
) -> None:
    """The audit takes that share of the pool's rows."""
    unit = ("rows" if pool.people is None else "people") + (
        "" if pool.weights is None else ", as their weights count them,"
    )

    def check(constraint: Constraint) -> None:
        count = constraint.constrained
        for comparison in constraint.comparisons:
            cells = constraint.cells(everyone, comparison)
            expected = _heads(constraint.cells(pool, comparison), count, pool) * audit_share
            in_each_set = [np.bincount(cells[rows], minlength=count)[:count] for rows in sets]
            if (expected < MIN_AUDIT_ROWS).any():
                small = np.flatnonzero(expected < MIN_AUDIT_ROWS)
                fault = f"as few as {int(expected.min())} audit {unit} to expect, where {MIN_AUDIT_ROWS} are needed,"
            elif len(small := np.flatnonzero(np.min(in_each_set, axis=0) == 0)):
                fault = "no rows in one of the three sets"
            else:
                continue
            names = [constraint.groups[group] for group in small]
            exempt = adding(f"fairness.constraints.{constraint.index}.unconstrainedGroups", *names)
            raise Refusal(
                Reason.GROUP_TOO_SMALL,
                f"In {constraint.name}, {listing(names)} would have {fault} behind the {comparison.name}; add rows,"
                " raise data.split.audit, merge or bin groups in fairness.groups, or hold them to no limit by listing"
                " them in the constraint's unconstrainedGroups.",
                exempt if count - len(small) >= 2 else None,
            )

    for_each(check, constraints)
