"""The table that ends a run at the command line."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from .audit.evidence import Audit, Evidence
from .run import Report
from .wording import figure


def print_summary(report: Report, alias: str, console: Console) -> None:
    outcome, evidence = report.outcome, report.evidence
    if evidence.audit:
        console.print(audit_table(evidence, evidence.audit))
    spend, trials, data = evidence.spend, evidence.trials, evidence.data
    lines = [
        f"Rows   {data.row_counts}",
        f"Spend  {spend.search_seconds:.1f} s on {trials.search} plain trials; on {trials.mitigation} mitigations,"
        f" {spend.effective_mitigation_seconds:.1f} s effective and {spend.wasted_mitigation_seconds:.1f} s wasted",
        "",
        f"{outcome.reason}: {outcome.message}",
        "",
        f"Open the MLflow UI:\n  {_ui_command(report.tracking_uri)}",
        f"The model card is among the run's artifacts:\n  {_ui_address(report.tracking_uri)}/{report.card_link}",
    ]
    if model := outcome.model:
        uri = f"models:/{model.name}@{alias}" if model.holds_alias else model.uri
        lines += [
            f"Load the model, in {sys.executable}:",
            f"  import mlflow; mlflow.set_tracking_uri({report.tracking_uri!r})",
            f"  model = mlflow.pyfunc.load_model({uri!r})  # then model.predict(a_dataframe)",
        ]
    console.print("\n".join(lines), soft_wrap=True)


def audit_table(evidence: Evidence, audit: Audit) -> Table:
    table = Table("On the audit rows", "Value", "95% interval", "Limit", "Verdict", box=box.SIMPLE_HEAD)
    losses = {"this model": audit.loss, "unconstrained model": audit.unconstrained_loss}
    for name, loss in (losses | {"one answer for all": audit.constant_loss}).items():
        if loss is not None:
            table.add_row(f"{evidence.loss_name}, {name}", figure(loss))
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


def _ui_address(tracking_uri: str) -> str:
    return tracking_uri.rstrip("/") if tracking_uri.startswith("http") else "http://127.0.0.1:5000"


def _ui_command(tracking_uri: str) -> str:
    if tracking_uri.startswith("http"):
        return tracking_uri
    program = shlex.quote(str(Path(sys.executable).with_name("mlflow")))
    command = f"MLFLOW_DISABLE_TELEMETRY=true {program} ui --backend-store-uri {shlex.quote(tracking_uri)}"
    return command if find_spec("flask") else f"{command}  # after: pip install mlflow"
