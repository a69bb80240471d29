"""`fairautoml run`: the pipeline on a manifest's data and registry, the same in a pod and on a laptop."""

import logging
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from rich.console import Console

from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.status import Outcome

from ..audit.card import words
from ..audit.result import Result
from ..data.sources import read_table
from ..pipeline import train
from ..registry.mlflow_registry import MlflowRegistry
from ..registry.permit import Permit
from .audit import audit_table
from .pod import PodLink
from .progress import ConsoleProgress

logger = logging.getLogger(__name__)


def run(job: FairAutoMLJob, base: Path, link: PodLink, progress_to: Console, summary_to: Console | None) -> Outcome:
    progress = ConsoleProgress(progress_to, link)
    with MlflowRegistry.opened(job, Permit(link.awaits_permit)) as registry:
        result = train(job, lambda: read_table(job.spec, base), registry, progress)
        if summary_to:
            _print_summary(result, registry, summary_to)
        else:
            logger.info("%s", result.outcome.message, extra={"reason": result.outcome.reason})
    return result.outcome


def _print_summary(result: Result, registry: MlflowRegistry, console: Console) -> None:
    outcome, evidence, uri = result.outcome, result.evidence, registry.server.shown
    spend, trials, address, command = evidence.spend, evidence.trials, uri.rstrip("/"), uri
    if not uri.startswith("http"):
        address, program = "http://127.0.0.1:5000", shlex.quote(str(Path(sys.executable).with_name("mlflow")))
        command = f"MLFLOW_DISABLE_TELEMETRY=true {program} ui --backend-store-uri {shlex.quote(uri)}"
        command += "" if find_spec("flask") else "  # after: pip install mlflow"
    card_link = registry.server.patiently(lambda: registry.runs.card_link(outcome.run_id or ""))
    lines = [
        f"Rows   {evidence.data.row_counts}",
        f"Spend  {spend.search_seconds:.1f} s on {trials.search} plain trials; on {trials.mitigation} mitigations,"
        f" {spend.effective_mitigation_seconds:.1f} s effective and {spend.wasted_mitigation_seconds:.1f} s wasted",
        f"\n{outcome.reason}: {outcome.message}\n",
        f"Open the MLflow UI:\n  {command}",
        f"The model card is among the run's artifacts:\n  {address}/{card_link}",
    ]
    if model := outcome.model:
        model_uri = f"models:/{model.name}@{registry.job.spec.registry.alias}" if model.holds_alias else model.uri
        lines += [
            f"Load the model, in {sys.executable}:",
            f"  import mlflow; mlflow.set_tracking_uri({uri!r})",
            f"  model = mlflow.pyfunc.load_model({model_uri!r})  # then model.predict(a_dataframe)",
        ]
    if evidence.audit:
        console.print(audit_table(evidence.audit, evidence.loss_name))
        console.print(f"{words.decision(result.card)}\n", soft_wrap=True)
    console.print("\n".join(lines), soft_wrap=True)
