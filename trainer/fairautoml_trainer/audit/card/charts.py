"""Lays out the card's plots. The page draws them as SVG, so that it needs no script."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from ...search.records import TrialPoint
from .schema import Search

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 470, 290, 68, 454, 20, 246
ACTIVITIES = ("search", "effective_mitigation", "wasted_mitigation")


class Axis:
    def __init__(self, title: str, values: Iterable[float], start: float, end: float) -> None:
        known = list(values)
        low, high = min(known), max(known)
        rough = (max(high - low, abs(high) / 50) or 1) / 6  # no finer than short labels can show
        power = 10 ** math.floor(math.log10(rough))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
        first = math.floor(low / step + 0.01)
        last = max(math.ceil(high / step - 0.01), first + 1)
        self.title, self._low, self._high, self._start, self._end = title, first * step, last * step, start, end
        self.ticks = [(self(index * step), _label(index * step)) for index in range(first, last + 1)]

    def __call__(self, value: float) -> float:
        return round(self._start + (self._end - self._start) * (value - self._low) / (self._high - self._low), 1)


@dataclass
class Chart:
    title: str
    x: Axis
    y: Axis
    lines: list[tuple[str, str]] = field(default_factory=list)
    """Each with its style and its SVG points."""
    dots: list[tuple[str, float, float, TrialPoint]] = field(default_factory=list)
    limit_at: float | None = None
    allowed_from: float | None = None
    """The edge of the plot on the limit's fair side."""

    def add_line(self, style: str, points: Iterable[tuple[float, float]]) -> None:
        self.lines.append((style, " ".join(f"{self.x(x)},{self.y(y)}" for x, y in points)))


def alternatives(search: Search, loss_name: str) -> Iterator[Chart]:
    scored = [(trial.loss, trial) for trial in search.trials if trial.loss is not None]
    for place, limit in enumerate(search.limits if scored else []):
        points = [(trial.values[place], loss, trial) for loss, trial in scored]
        x = Axis(limit.constraint, [limit.limit, limit.ideal, *(value for value, _, _ in points)], LEFT, RIGHT)
        y = Axis(loss_name, (loss for loss, _ in scored), BOTTOM, TOP)
        chart = Chart(f"Loss against {limit.constraint}", x, y, limit_at=x(limit.limit), allowed_from=x(limit.ideal))
        useful = sorted((abs(value - limit.ideal), loss, value) for value, loss, trial in points if trial.useful)
        chart.add_line("frontier", _steps(_records((value, loss) for _, loss, value in useful)))
        for value, loss, trial in sorted(points, key=lambda point: point[2].picked):
            kind = "useless" if not trial.useful else "mitigated" if trial.mitigation else "plain"
            chart.dots.append(("pick" if trial.picked else kind, x(value), y(loss), trial))
        yield chart


def over_time(search: Search, loss_name: str) -> Iterator[Chart]:
    trials, x = search.trials, Axis("seconds of search", [0, search.seconds], LEFT, RIGHT)
    times = [0, *(trial.ended_at for trial in trials)]
    totals = {
        name: list(accumulate((trial.seconds * (trial.activity == name) for trial in trials), initial=0.0))
        for name in ACTIVITIES
    }
    chart = Chart("Where the time went", x, Axis("worker-seconds so far", [0, *map(max, totals.values())], BOTTOM, TOP))
    for name, total in totals.items():
        chart.add_line(name, zip(times, total, strict=True))
    yield chart
    best = {
        style: _records((t.ended_at, t.loss) for t in trials if t.loss is not None and (t.fair or style == "search"))
        for style in ("search", "frontier")
    }
    if losses := [loss for records in best.values() for _, loss in records]:
        chart = Chart("What it bought", x, Axis(f"best {loss_name} so far", losses, BOTTOM, TOP))
        for style, records in best.items():
            chart.add_line(style, _steps([*records, (search.seconds, records[-1][1])] if records else []))
        yield chart


def _label(number: float) -> str:
    size, suffix = next((pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(number) >= pair[0]), (1, ""))
    return f"{number / size:.4g}{suffix}"


def _records(points: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    records: list[tuple[float, float]] = []
    for x, y in points:
        if not records or y < records[-1][1]:
            records.append((x, y))
    return records


def _steps(points: list[tuple[float, float]]) -> Iterator[tuple[float, float]]:
    for place, (x, y) in enumerate(points):
        if place:
            yield x, points[place - 1][1]
        yield x, y
