"""`fairautoml audit`: the verdict and the card for any model, on a manifest's data."""

import logging
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from fairautoml_api.errors import invalid_spec
from fairautoml_api.logs import without_query
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.status import ModelRef, Outcome, Reason

from ..audit.card import page, words
from ..audit.evidence import Audit
from ..audit.gate import outcome_of
from ..audit.outside import audit_outside
from ..data.sources import read_table
from ..registry.packaging import any_model
from ..wording import figure

logger = logging.getLogger(__name__)


def audit(job: FairAutoMLJob, base: Path, model_uri: str, all_rows: bool, folder: Path, console: Console) -> Outcome:
    logger.info("Auditing %s on %s", shown_uri := without_query(model_uri), without_query(job.spec.data.uri))
    with any_model(model_uri, job.spec) as model:
        result = audit_outside(job, read_table(job.spec, base), model, all_rows)
    card = result.card
    assert card.audit
    assert card.decision
    outcome = outcome_of(result.evidence, Reason.named(card.decision.reason), card.decision.message)
    outcome.model, card.model_name = ModelRef(uri=shown_uri, name=job.model_name), shown_uri
    card.lineage.model_uri = shown_uri
    console.print(audit_table(card.audit, card.loss_name))
    console.print(f"{words.decision(card)}\n{outcome.reason}: {outcome.message}", soft_wrap=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in page.files(card).items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise invalid_spec(f"Cannot write the card to {folder}: {error.strerror}; set --card.") from None
    console.print(f"\nThe model card is {folder / page.PAGE}", soft_wrap=True)
    return outcome


def audit_table(audit: Audit, loss_name: str) -> Table:
    rows = "Losses on the audit rows, limits on all" if audit.evidence == "CrossFitted" else "On the audit rows"
    table = Table(rows, "Value", "95% interval", "Limit", "Verdict", box=box.SIMPLE_HEAD)
    losses = {"this model": audit.loss, "unconstrained model": audit.unconstrained_loss}
    for name, loss in (losses | {"one answer for all": audit.constant_loss}).items():
        if loss is not None:
            table.add_row(f"{loss_name}, {name}", figure(loss))
    for result in audit.constraints:
        table.add_section()
        interval = _interval(result.lower, result.upper)
        table.add_row(result.name, figure(result.value), interval, f"{result.limit:g}", result.verdict, style="bold")
        comparison = None
        for group in (group for group in audit.groups if group.constraint == result.name):
            if comparison != (comparison := group.comparison):
                table.add_row(f"  {comparison}")
            value = "hidden" if group.value is None else figure(group.value)
            name = f"    {group.group} ({group.rows:,} rows)"
            table.add_row(name, value, _interval(group.lower, group.upper), "" if group.constrained else "none")
        if result.coverage:
            table.add_row("  share with a known outcome")
            for each in result.coverage:
                table.add_row(f"    {each.group}", figure(each.share))
    return table


def _interval(lower: float | None, upper: float | None) -> str:
    return "" if lower is None or upper is None else f"{figure(lower)} to {figure(upper)}"
