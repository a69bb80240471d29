"""Finds a text file's header: the row that holds the most of the columns that the spec names."""

import difflib
from dataclasses import dataclass

from fairautoml_api.errors import JobError, invalid_data
from fairautoml_api.status import Reason

from ...serving.grammar import casefold, number_of
from ...wording import listing
from .parts import Part, Wanted

NumberedRows = list[tuple[int, list[str]]]
"""Each with the number of the line that it ends on."""


@dataclass(frozen=True)
class Header:
    names: list[str]
    lines: int
    """Up to the first row of data."""
    notes: list[str]


def find_header(part: Part, rows: NumberedRows, asked: Wanted) -> Header:
    if given := asked.csv.columns:
        return _header_as_given(part, rows, given)
    wanted = set(map(casefold, asked.named))
    line, cells = max(rows, key=lambda row: (len(wanted & set(map(casefold, row[1]))), -row[0]), default=(0, []))
    found = wanted & set(map(casefold, cells))
    if not found or (wanted - found - set(map(casefold, part.partition)) and _is_like_data(cells, rows)):
        _refuse_headless(part, rows, asked)
    names = cells[: max(place for place, cell in enumerate(cells) if cell) + 1]
    if "" in names[1:]:
        notes = [f"Column {names.index('', 1) + 1} of {part.uri} has no name, and is left out."]
    else:
        notes = [] if names[0] else [f"The first column of {part.uri} has no name, and is left out as an index."]
    above = sum(number < line for number, _ in rows)
    return Header(
        names, line, notes + [f"The header of {part.uri} is on line {line}; what is above is left out."] * bool(above)
    )


def _header_as_given(part: Part, rows: NumberedRows, names: list[str]) -> Header:
    fitting = (index for index, (_, cells) in enumerate(rows) if len(cells) >= len(names))
    if (first := next(fitting, None)) is None:
        found = max((len(cells) for _, cells in rows), default=0)
        raise invalid_data(f"data.csv.columns has {len(names)} names, but {part.uri} has {found} fields.")
    line, cells = rows[first]
    if {*map(casefold, cells)} - {""} == {
        *map(casefold, names)
    }:  # it has a header after all, which knows its order best
        return Header(cells[: len(names)], line, [])
    skipped = rows[first - 1][0] if first else 0
    return Header(names, skipped, [f"{part.uri} starts with {skipped} lines that are left out."] * bool(skipped))


def _is_like_data(cells: list[str], rows: NumberedRows) -> bool:
    others = [other for _, other in rows if other is not cells and len(other) == len(cells)]
    recurs = (any(other[place] == cell for other in others) for place, cell in enumerate(cells))
    alike = (number_of(cell) is not None or again for cell, again in zip(cells, recurs, strict=True) if cell)
    return sum(alike) > len(cells) / 2


def _refuse_headless(part: Part, rows: NumberedRows, asked: Wanted) -> None:
    """Does not list the first row, which may be someone's."""
    first = next((cells for _, cells in rows if len(cells) == len(rows[-1][1])), [])
    close = difflib.get_close_matches(asked.named[0], first, 1)
    if len(first) < 2:
        advice = "it was read as one column, so set data.csv.separator or data.csv.quote, or keep only the table there"
    elif close and not _is_like_data(first, rows):
        advice = f"did you mean {listing(close)}"
    else:
        advice = f"it seems to lack a header; if so, name its {len(first)} columns in data.csv.columns"
    message = f"{part.uri} lacks the columns that the spec names, such as {asked.named[0]!r}"
    raise JobError(Reason.COLUMN_NOT_FOUND, f"{message}: {advice}.")
