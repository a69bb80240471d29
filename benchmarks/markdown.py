"""Tables for the reports."""

from collections.abc import Iterable

Row = list[object]


def table(header: list[str], rows: Iterable[Row]) -> str:
    lines = [header, ["---"] * len(header), *(list(map(str, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
