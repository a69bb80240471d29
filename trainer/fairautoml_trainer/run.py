"""One job from end to end: read, split, search, audit, register."""

from dataclasses import dataclass
from pathlib import Path

import mlflow

from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.status import ModelRef, Outcome, Reason

from .audit import Predict, gather_evidence
from .audit.evidence import Evidence
from .audit.gate import describe, outcome_of, refusal
from .prepare import Prepared, prepare
from .progress import Progress
from .read import read_table
from .register import tags
from .register.key import run_key
from .register.packaging import log_model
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
                _search_and_audit(job, prepared, runs, run_id, progress)
        else:
            progress.step("These inputs have been searched before; a new rerunToken would search them again")

        outcome, evidence = _gate_and_register(job, runs, versions, run_id, identity)
        return Report(outcome, evidence, server.shown)


def _search_and_audit(job: FairAutoMLJob, prepared: Prepared, runs: Runs, run_id: str, progress: Progress) -> None:
    progress.step(f"Searching for {job.spec.search.budget} on {len(prepared.problem.train):,} training rows")
    with progress.searching() as observe:
        findings = search(prepared.problem, job.spec.search, observe)
    runs.log_trials(run_id, findings, job.spec.fairness.constraint_names())
    model_uri = None

    def save_and_load(model: FairModel) -> Predict:
        nonlocal model_uri
        progress.step(f"Auditing the chosen model on {len(prepared.audit):,} unseen rows")
        model_uri = log_model(model)
        return mlflow.pyfunc.load_model(model_uri).predict

    evidence = gather_evidence(prepared, findings, save_and_load)
    evidence.model_uri = model_uri
    runs.log_evidence(run_id, evidence)


def _gate_and_register(
    job: FairAutoMLJob, runs: Runs, versions: Versions, run_id: str, identity: dict[str, str]
) -> tuple[Outcome, Evidence]:
    """Runs every time, stored search or not, so that reverting a manifest brings its model back."""
    evidence, name, number = runs.evidence(run_id), job.model_name, None
    if refused := refusal(evidence, job.spec.fairness.minimum_verdict):
        reason, message = refused
        for version in filter(versions.holds_alias, versions.with_key(identity[tags.KEY])):
            # Something may be serving it, so the alias is not ours to take away.
            message += (
                f" It was registered earlier as version {version.version}, and is still @{job.spec.registry.alias}."
            )
    else:
        assert evidence.audit
        assert evidence.model_uri
        finding = f"{evidence.audit.verdict}: {describe(evidence.audit.worst)}."
        reason, version = Reason.UNCHANGED, next(iter(versions.with_key(identity[tags.KEY])), None)
        if version is None:
            results = tags.result_tags(evidence, evidence.audit, runs.verdicts_on(evidence.data.fingerprint))
            reason, version = Reason.REGISTERED, versions.add(evidence.model_uri, run_id, identity | results, finding)
        if version.run_id != run_id:  # another attempt with the same key got there first
            return _gate_and_register(job, runs, versions, version.run_id, identity)
        number = str(version.version)
        versions.point_alias_at(number)
        state = "is now" if reason == Reason.REGISTERED else "has these inputs already, and is"
        message = f"Version {number} of {name} {state} @{job.spec.registry.alias}; {finding}"
    outcome = outcome_of(evidence, reason, message)
    outcome.run_id = run_id
    if evidence.model_uri:
        outcome.model = ModelRef(uri=evidence.model_uri, name=name, version=number)
    return outcome, evidence
