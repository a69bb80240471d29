"""Shows a run as it goes: a live bar on a terminal, and plain lines in a log."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from .search.budget import Budget
from .search.history import History
from .search.loop import Observer
from .wording import figure

_SECONDS_BETWEEN_LINES = 10


class Progress:
    def __init__(self, console: Console) -> None:
        self._console = console
        self.history = History(constant_loss=math.inf)
        """This process's own trials, which count as spend however the run ends."""

    def step(self, text: str) -> None:
        self._console.print(text, markup=False, soft_wrap=True)

    @contextmanager
    def searching(self) -> Iterator[Observer]:
        columns = bars.SpinnerColumn(), bars.BarColumn(16), bars.TextColumn("{task.description}")
        live, last_line_at = self._console.is_terminal, 0.0
        with bars.Progress(*columns, console=self._console, disable=not live, refresh_per_second=4) as display:
            bar = display.add_task("starting the workers", total=1)

            def observe(history: History, budget: Budget) -> None:
                nonlocal last_line_at
                self.history = history
                if live:
                    display.update(bar, completed=budget.share_used, description=_summary(history, budget))
                elif budget.elapsed - last_line_at >= _SECONDS_BETWEEN_LINES:
                    last_line_at = budget.elapsed
                    self.step(_summary(history, budget))

            yield observe


def _summary(history: History, budget: Budget) -> str:
    counts, plain, fair_loss = history.counts(), history.best_plain(), history.fair_loss
    return (
        f"{budget.elapsed:.0f}s: {counts.search} plain, {counts.mitigation} mitigated;"
        f" best loss {figure(plain.loss) if plain else '-'}, fair {figure(fair_loss) if fair_loss < math.inf else '-'}"
    )
