"""One job from end to end: read, split, search, audit, register."""

from dataclasses import dataclass
from pathlib import Path

import mlflow

from fairautoml_api.errors import JobError
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.status import Outcome

from .audit import Predict, gather_evidence
from .audit.evidence import Audit, Evidence
from .card.build import card_of_search
from .card.schema import Decision
from .prepare import Prepared, prepare
from .progress import Progress
from .read import read_table
from .read.parts import Part
from .register import tags
from .register.key import run_key
from .register.packaging import log_model
from .register.publish import Publisher
from .register.runs import Runs
from .register.server import Server
from .register.versions import Versions
from .search.setup import search
from .serving.model import FairModel


@dataclass(frozen=True)
class Report:
    outcome: Outcome
    evidence: Evidence
    tracking_uri: str
    card_link: str


def run(job: FairAutoMLJob, base: Path, progress: Progress) -> Report:
    server = Server.of(job.spec.registry)
    with server.session() as client:
        runs, versions = Runs(client, job, server.artifact_root), Versions(client, job)
        progress.step(f"Checking the registry at {server.shown}")
        versions.check_ownership()

        progress.step(f"Reading {job.spec.data.uri}")
        table = read_table(job.spec.data, base)
        prepared = prepare(table.frame, job.spec, versions.last_loss())

        key = run_key(job, prepared.fingerprint)
        identity = tags.identity_tags(job, key, prepared.fingerprint)
        run_id = next((version.run_id for version in versions.with_key(key)), None) or runs.earliest_with(key)
        if run_id is None:
            with runs.started(identity, table.parts) as run_id:
                _search_and_audit(job, table.parts, prepared, runs, run_id, progress)
        else:
            progress.step("These inputs have been searched before; a new rerunToken would search them again")

        outcome, evidence = Publisher(job, prepared, runs, versions, identity).publish(run_id)
        return Report(outcome, evidence, server.shown, runs.card_link(outcome.run_id or run_id))


def _search_and_audit(
    job: FairAutoMLJob, parts: list[Part], prepared: Prepared, runs: Runs, run_id: str, progress: Progress
) -> None:
    progress.step(f"Searching for up to {job.spec.search.budget} on {len(prepared.problem.train):,} training rows")
    with progress.searching() as observe:
        findings = search(prepared.problem, job.spec.search, observe)
    runs.log_trials(run_id, findings, job.spec.fairness.constraint_names())
    model_uri = None

    def save_and_load(model: FairModel) -> Predict:
        nonlocal model_uri
        progress.step(f"Auditing the chosen model on {len(prepared.audit):,} unseen rows")
        facts = {tags.SPLIT_SCHEME: prepared.split.scheme, tags.FINGERPRINT: prepared.fingerprint}
        model_uri = log_model(model, facts | {tags.LOSS_NAME: prepared.problem.loss.name})
        return mlflow.pyfunc.load_model(model_uri).predict

    def log_card(audit: Audit | None, decision: Decision | None) -> None:
        card = card_of_search(job, parts, prepared, findings, audit)
        card.decision, card.lineage.run_id, card.lineage.model_uri = decision, run_id, model_uri
        runs.log_card(run_id, card)

    try:
        evidence = gather_evidence(prepared, findings, save_and_load)
    except JobError as error:
        if findings.history.pick() is None:  # no trial ended, or all failed: the card shows where the time went
            minimum = job.spec.fairness.minimum_verdict
            log_card(None, Decision(passed=False, reason=error.reason, message=error.message, minimum_verdict=minimum))
        raise
    evidence.model_uri = model_uri
    log_card(evidence.audit, None)
    runs.log_evidence(run_id, evidence)
