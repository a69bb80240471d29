"""One job from end to end: read, split, search, audit, register."""

import os
import uuid
from dataclasses import dataclass
from pathlib import Path

import pyarrow

from fairautoml_api.logs import without_query
from fairautoml_api.pod_link import REQUEST_VARIABLE
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.status import Outcome, Usage

from .attempt import Attempt
from .audit.evidence import Evidence
from .data.sources import read_table
from .prepare import Coded, prepare
from .progress import Progress
from .register import tags
from .register.checkpoints import Checkpoints
from .register.incumbents import Incumbents
from .register.key import run_key
from .register.publish import Publisher
from .register.runs import Runs
from .register.server import Server
from .register.versions import Versions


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
        runs.close_abandoned()

        progress.step(f"Reading {without_query(job.spec.data.uri)}", "Reading")
        table, whole = read_table(job.spec, base), list[Coded]()
        parts, prepared = table.parts, prepare(table.frame, job.spec, versions.last_loss(), table.layout, whole.append)
        del table
        incumbents = Incumbents(job, prepared, runs, versions)
        for note in prepared.notes:
            progress.step(f"Note: {note}")

        key = run_key(job, prepared.fingerprint)
        request = os.environ.get(REQUEST_VARIABLE) or uuid.uuid4().hex
        identity, checkpoints = (
            tags.identity_tags(job, key, prepared, request),
            Checkpoints(client, runs, key),
        )
        run_id = next((version.run_id for version in versions.with_key(key)), None) or runs.earliest_with_evidence(key)
        if run_id is None:
            with runs.started(identity, parts) as run_id:
                incumbents.examine(whole.pop().dataset, run_id)
                pyarrow.default_memory_pool().release_unused()  # the search needs what Arrow would keep for later
                attempt = Attempt(job, parts, prepared, server, runs, checkpoints, run_id, progress)
                attempt.audit(attempt.search(versions.last_winner(prepared)))
        else:
            progress.step("These inputs have been searched before; a new rerunToken would search them again")
            incumbents.examine(whole.pop().dataset, run_id)
        checkpoints.discard()

        progress.step("Registering the result", "Registering")
        publisher = Publisher(job, incumbents, runs, versions, identity)
        outcome, evidence = server.patiently(lambda: publisher.publish(run_id))
        # The operator may never have read the earlier pods, and counts what it missed from this.
        if {each.data.tags.get(tags.REQUEST) for each in server.patiently(lambda: runs.with_key(key))} == {request}:
            outcome.whole_search = Usage(trials=evidence.trials, spend=evidence.spend)
        return Report(
            outcome, evidence, server.shown, server.patiently(lambda: runs.card_link(outcome.run_id or run_id))
        )
