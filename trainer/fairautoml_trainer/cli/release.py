"""`fairautoml run` on a FairAutoMLRelease: one pass."""

import logging
import time
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from fairautoml_api.release_status import MonitorStatus, ReleaseOutcome
from fairautoml_api.resource import FairAutoMLRelease

from ..monitor.page import PAGE
from ..monitor.words import with_interval
from ..registry.permit import Permit
from ..release import run_pass
from .pod import PodLink

logger = logging.getLogger(__name__)


def run(release: FairAutoMLRelease, base: Path, link: PodLink, summary_to: Console | None) -> ReleaseOutcome:
    outcome = run_pass(release, base, Permit(link.awaits_permit), time.time())
    if not summary_to:
        logger.info("%s", outcome.message, extra={"reason": outcome.reason})
        return outcome
    if (monitor := outcome.monitor) and monitor.worst_constraint:
        summary_to.print(_table(monitor))
    summary_to.print(f"{outcome.reason}: {outcome.message}", soft_wrap=True)
    if monitor and monitor.rows:
        where = f"Each group's figures are in {PAGE} of the MLflow run {monitor.run_id}; the version links to it."
        summary_to.print(f"\n{where}", soft_wrap=True)
    return outcome


def _table(monitor: MonitorStatus) -> Table:
    table = Table(f"{monitor.rows:,} served decisions", "Value (95% interval)", "Limit", "Verdict", box=box.SIMPLE_HEAD)
    for each in monitor.constraints:
        table.add_row(each.name, "", "", "Breached" * each.breached, style="bold")
        for window, result in (("recent", each.recent), ("lifetime", each.lifetime)):
            if result:
                table.add_row(f"  {window}", with_interval(result), f"{result.limit:g}", result.verdict)
    return table
