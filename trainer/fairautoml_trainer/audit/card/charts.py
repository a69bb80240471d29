"""The card's plots, as SVG that needs no script, font or other file."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from ...losses import LOSSES
from .schema import Card

MODEL, PLAIN, PICK, GOOD, BAD = "#1f6fd0", "#7b8798", "#d4620f", "#1b7a43", "#b3261e"
_LARGE = EngFormatter(sep="")
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "card",
    "text.parse_math": False,  # a column's name stays text
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c9d0da",
    "axes.titlesize": 9,
    "axes.titley": 1.0,
    "legend.frameon": False,
}


def charts_of(card: Card) -> dict[str, list[Markup]]:
    """By the section that shows them."""
    with styled():
        kinds = {"frontier": _frontier, "ratios": _ratios, "effects": _effects}
        return {name: list(map(svg_of, draw(card))) for name, draw in kinds.items()}


@contextmanager
def styled() -> Iterator[None]:
    """A notebook's own style stays out."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, in its own fonts
        yield


def _frontier(card: Card) -> Iterator[Figure]:
    search, points = card.search, card.frontier
    trials = [each for each in search.trials if each.loss is not None and each.useful] if search else []
    for place, limit in enumerate(search.limits if search and (points or trials) else []):
        figure, axes = _axes(limit.constraint, LOSSES[card.loss_name].description)
        axes.axvspan(limit.limit, limit.ideal, color=GOOD, alpha=0.07, linewidth=0, label="within the limit")
        axes.plot([t.values[place] for t in trials], [t.loss for t in trials], "x", color=PLAIN, ms=4, label="trials")
        if points:
            results = [each.constraints[place] for each in points]
            x, y = np.array([each.value for each in results]), np.array([each.loss for each in points])
            across = np.abs(np.array([(each.lower, each.upper) for each in results]).T - x)
            paired = [each.extra_loss.value - each.extra_loss.lower for each in points]
            axes.errorbar(x, y, paired, across, "o", ms=4, color=MODEL, ecolor="#b9d3f2", label="alternatives")
            axes.set_ylim(top=min(axes.get_ylim()[1], y.max() + max(np.ptp(y) / 2, 3 * max(paired), 0.01 * y.max())))
        picks = [(e.constraints[place].value, e.loss) for e in points if e.picked]
        for own in picks if points else [(t.values[place], t.loss or 0) for t in trials if t.picked]:
            axes.plot(*own, "o", ms=9, color=PICK, label="this model", gid="pick", zorder=5)
        axes.legend(loc="lower center", bbox_to_anchor=(0.45, 1), ncols=4, columnspacing=0.8, handletextpad=0.3)
        yield figure


def _ratios(card: Card) -> Iterator[Figure]:
    audit = card.audit
    for curve in card.ratio_curves:
        figure, axes = _axes("share selected", f"ratio, groups of {_short(curve.constraint, 30)}")
        for own, name, color in ((curve.unconstrained, "unconstrained", PLAIN), (curve.model, "this model", MODEL)):
            if own:
                axes.plot(rates := [each.rate for each in own], [each.value for each in own], color=color, label=name)
                bounds = [each.lower for each in own], [each.upper for each in own]
                axes.fill_between(rates, *bounds, color=color, alpha=0.15, linewidth=0)
        if audit and audit.cut_off:
            axes.axvline(audit.cut_off.rate, color=PICK, label="its cut-off")
        if audit and audit.range:
            ends = audit.range[0].favorable_rate, audit.range[-1].favorable_rate
            axes.axvspan(*ends, color=PICK, alpha=0.08, linewidth=0)
        axes.axhline(0.8, color=BAD, linestyle=":", linewidth=1, label="four fifths")
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.legend(loc="lower center", bbox_to_anchor=(0.45, 1), ncols=4, columnspacing=0.8, handlelength=1.2)
        yield figure


def _effects(card: Card) -> Iterator[Figure]:
    """All on one scale, so that they can be compared."""
    heights = [height for each in card.effects for height in (*each.model, *each.unconstrained)]
    for each in card.effects:
        figure, axes = _axes("", "", (3.3, 2.4), bottom=0.3)
        for own, color in ((each.unconstrained, PLAIN), (each.model, MODEL)):
            axes.plot(own, "o-" if each.is_ordered else "o", ms=4, color=color)
        axes.set_xticks(range(len(each.values)), [_short(own, 12) for own in each.values], rotation=35, ha="right")
        axes.set_ylim(min(heights) - (room := np.ptp(heights) / 20 or 0.01), max(heights) + room)
        axes.set_title(_short(each.feature, 40))
        yield figure


def _axes(x: str, y: str, size: tuple[float, float] = (5, 3.1), bottom: float = 0.15) -> tuple[Figure, Any]:
    """With fixed margins and few ticks, as a layout engine would double the time."""
    axes = (figure := Figure(size)).add_axes((0.17, bottom, 0.8, 0.89 - bottom), xlabel=x, ylabel=y)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6 if x else 4, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda value, _: _LARGE(value) if abs(value) >= 10_000 else f"{value:z.5g}")
    return figure, axes


def _short(text: str, most: int) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return printable if len(printable) <= most else f"{printable[: most - 1]}…"


def svg_of(figure: Figure) -> Markup:
    figure.savefig(text := io.StringIO(), format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])
