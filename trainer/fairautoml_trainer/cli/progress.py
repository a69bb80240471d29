"""Follows a run: a live bar on a terminal, plain lines in a log, and a report for the operator."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from fairautoml_api.pod_link import LiveProgress, PodReport, Stage
from fairautoml_api.status import Usage

from ..pipeline import Progress
from ..search.budget import Budget
from ..search.history import History
from ..search.loop import Findings, Observer
from ..wording import figure
from .pod import PodLink

logger = logging.getLogger(__name__)
_SECONDS_BETWEEN_LINES = 10


class ConsoleProgress(Progress):
    def __init__(self, console: Console, link: PodLink) -> None:
        self._console, self._link, link.final_usage = console, link, Usage

    def enter(self, stage: Stage, text: str) -> None:
        super().enter(stage, text)
        progress = self._link.report.progress.model_copy(update={"stage": stage})
        self._link.report = self._link.report.model_copy(update={"progress": progress})

    @contextmanager
    def searching(self, findings: Findings) -> Iterator[Observer]:
        history, inherited, link = findings.history, len(findings.history.trials), self._link
        # This process's own trials count as spend however the run ends.
        link.final_usage = lambda: Usage(trials=history.counts(inherited), spend=history.spend(inherited))
        columns = bars.SpinnerColumn(), bars.BarColumn(16), bars.TextColumn("{task.description}")
        live, last_line_at = self._console.is_terminal, findings.seconds
        with bars.Progress(*columns, console=self._console, disable=not live, refresh_per_second=4) as display:
            bar = display.add_task("starting the workers", total=1)

            def observe(findings: Findings, budget: Budget) -> None:
                nonlocal last_line_at
                if findings.finished or int(budget.elapsed) != link.report.progress.elapsed_seconds:
                    link.report = _report(findings, budget, inherited)
                if live:
                    display.update(bar, completed=budget.share_used, description=_summary(history, budget))
                elif budget.elapsed - last_line_at >= _SECONDS_BETWEEN_LINES:
                    last_line_at = budget.elapsed
                    logger.info("%s", _summary(history, budget))

            yield observe


def _report(findings: Findings, budget: Budget, inherited: int) -> PodReport:
    history = findings.history
    progress = LiveProgress(
        stage="Searching",
        elapsed_seconds=int(budget.elapsed),
        budget_seconds=math.ceil(budget.seconds),
        fair_loss=float(f"{history.fair_loss:.6g}") if history.fair_loss < math.inf else None,
    )
    spend = history.spend(inherited, only_settled=not findings.finished)
    return PodReport(progress=progress, trials=history.counts(inherited), spend=spend)


def _summary(history: History, budget: Budget) -> str:
    counts, plain, fair_loss = history.counts(), history.best_plain(), history.fair_loss
    return (
        f"{budget.elapsed:.0f}s: {counts.search} plain, {counts.mitigation} mitigated;"
        f" best loss {figure(plain.loss) if plain else '-'}, fair {figure(fair_loss) if fair_loss < math.inf else '-'}"
    )
