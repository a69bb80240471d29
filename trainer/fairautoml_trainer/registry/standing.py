"""What has been found of a version since its audit, in its tags and at the top of its description."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal, get_args

import mlflow

from fairautoml_api.status import StatusModel

from ..audit.card.schema import IncumbentReport
from ..audit.gate import against_its_limit
from . import tags
from .server import tolerating

Standing = Literal["Breached", "FailedRetest", "NotMeasured", "NoBreach", "PassedRetest"]
"""The one that matters most first."""
_TOP = re.compile(r"\A\*\*Now: \w+\.\*\*.*?\n\n---(\n\n|\Z)", re.DOTALL)


class Finding(StatusModel):
    """One release's, or the latest retraining's. It is a tag on the version."""

    format_version: Literal[1] = 1
    standing: Standing | None = None
    text: str = ""
    """In Markdown."""


def report(client: mlflow.MlflowClient, version: Any, source: str, finding: Finding) -> None:
    if version.tags.get(name := f"{tags.FINDING}.{source}") != (text := finding.model_dump_json(by_alias=True)):
        client.set_model_version_tag(version.name, version.version, name, text)


def show(client: mlflow.MlflowClient, name: str, number: str) -> Standing | None:
    """Brings the tag and the description into line with the findings, and returns the standing."""
    version, findings = client.get_model_version(name, number), []
    for tag, text in sorted(version.tags.items()):
        with suppress(ValueError):
            findings += [Finding.model_validate_json(text)] if tag.startswith(f"{tags.FINDING}.") else []
    ranked = [each for standing in get_args(Standing) for each in findings if each.standing == standing]
    standing, before = ranked[0].standing if ranked else None, version.description or ""
    top = f"**Now: {standing}.** " + "\n\n".join(each.text for each in ranked) + "\n\n---\n\n" if standing else ""
    if (description := (top + _TOP.sub("", before)).rstrip()) != before.rstrip():
        client.update_model_version(name, number, description)
    if standing and standing != version.tags.get(tags.STANDING):
        client.set_model_version_tag(name, number, tags.STANDING, standing)
    elif not standing and tags.STANDING in version.tags:
        client.delete_model_version_tag(name, number, tags.STANDING)
    return standing


def report_retest(client: mlflow.MlflowClient, name: str, judged: IncumbentReport) -> None:
    """A pass counts only on rows that have arrived since, so that a rerun on an old table clears no failure."""
    if judged.passes is None or (judged.passes and not judged.recent_rows):
        return
    on_arrivals = judged.passes or judged.recent_verdict == "Failed"
    worst = max(judged.recent_constraints if on_arrivals else judged.constraints, key=lambda each: each.severity)
    rows = f"{judged.recent_rows:,} rows that had arrived since" if on_arrivals else f"{judged.rows:,} unseen rows"
    when = f"{'passed' if judged.passes else 'failed'} a retraining's audit on {datetime.now(UTC):%Y-%m-%d}"
    text = f"It {when}: on {rows}, {against_its_limit(worst)}."
    with tolerating("RESOURCE_DOES_NOT_EXIST"):
        finding = Finding(standing="PassedRetest" if judged.passes else "FailedRetest", text=text)
        report(client, client.get_model_version(name, judged.version), "retest", finding)
        show(client, name, judged.version)
