"""A version's history in service, as one self-contained page."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from fairautoml_api.release_status import ReleasedVersion

from ..audit.card import charts
from ..audit.card import words as card_words
from ..audit.card.page import templates
from ..wording import figure
from . import words
from .policy import Watched
from .sequential import ALPHA
from .spans import seconds_at
from .state import State

PAGE = "monitor-history.html"


class _Rate(NamedTuple):
    comparison: str
    group: str
    rows: int
    lifetime: float
    recent: float | None


def page_of(state: State, watched: Watched, model: ReleasedVersion, release: str) -> str:
    with charts.styled():
        plots = {each.name: _gap(state, each.name) for each in state.status.constraints}
        evidence = _evidence(state) if state.history else None
    rates = {each.name: list(_rates(state, watched, each.index)) for each in watched.constraints}
    template = templates(__package__, {"figure": figure}).get_template("history.html")
    shown = {"plots": plots, "evidence": evidence, "rates": rates, "words": words, "limit": card_words.limit}
    return template.render(state=state, status=state.status, model=model, release=release, **shown)


def _rates(state: State, watched: Watched, index: int) -> Iterator[_Rate]:
    constraint = watched.constraints[index]
    for track, comparison in zip(state.tracks[constraint.name], constraint.comparisons, strict=True):
        lately = track.estimates("recent", constraint.limit, comparison.is_rate)
        recent = dict(zip(lately[0], lately[1].means, strict=True)) if lately else {}
        if found := track.estimates("lifetime", constraint.limit, comparison.is_rate):
            for key, rows, mean in zip(found[0], found[1].sizes, found[1].means, strict=True):
                yield _Rate(comparison.name, state.names[key], int(rows), mean, recent.get(key))


def _gap(state: State, name: str) -> Markup | None:
    points = [(point.time, each) for point in state.history for each in point.constraints if each.name == name]
    drawn, axes = _over_time(state, name)
    for window, color in (("lifetime", charts.PLAIN), ("recent", charts.MODEL)):
        if own := [(time, result) for time, each in points if (result := getattr(each, window))]:
            times = _dates([time for time, _ in own])
            values, lower, upper = np.array([(each.value, each.lower, each.upper) for _, each in own]).T
            axes.plot(times, values, "o-", ms=3 if len(own) < 40 else 0, color=color, label=window)
            axes.fill_between(times, lower, upper, color=color, alpha=0.18)
    if not (measured := [each.lifetime for _, each in points if each.lifetime]):
        return None
    axes.axhline(measured[0].limit, color=charts.BAD, linestyle=":", label="limit")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)
    return charts.svg_of(drawn)


def _evidence(state: State) -> Markup:
    drawn, axes = _over_time(state, "e-value")
    heights = np.clip([point.evidence for point in state.history], ALPHA**2, ALPHA**-2)
    axes.semilogy(_dates([point.time for point in state.history]), heights, "o-", ms=2, color=charts.MODEL)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.axhline(1 / ALPHA, color=charts.BAD, linestyle=":", label="alarm")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return charts.svg_of(drawn)


def _over_time(state: State, label: str) -> tuple[Figure, Any]:
    axes = (drawn := Figure((9, 2.8))).add_axes((0.08, 0.17, 0.9, 0.72), ylabel=label[:40])
    axes.xaxis.set_major_locator(locator := AutoDateLocator())
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    if state.history:
        first, last = state.history[0].time, state.history[-1].time
        axes.set_xlim(*_dates([first - (room := max((last - first) / 40, 60)), last + room]))
    if state.status.breached_at:
        axes.axvline(_dates([seconds_at(state.status.breached_at)])[0], color=charts.PICK, label="breach")
    return drawn, axes


def _dates(seconds: list[float]) -> np.ndarray:
    return np.array(seconds).astype("datetime64[s]")
