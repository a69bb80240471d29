"""One job from end to end: read, split, search, audit, register."""

import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow

from fairautoml_api.logs import without_query
from fairautoml_api.pod_link import PINNED_VARIABLE, REQUEST_VARIABLE
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.status import Outcome, Usage

from .attempt import Attempt
from .audit.evidence import Evidence
from .card.schema import HolderReport
from .data.sources import read_table
from .permit import Permit
from .prepare import Coded, prepare
from .progress import Progress
from .register import tags
from .register.aliases import Alias
from .register.checkpoints import Checkpoints
from .register.incumbents import Incumbents, recalled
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


def run(job: FairAutoMLJob, base: Path, progress: Progress, permit: Permit) -> Report:
    server, is_pinned = Server.of(job.spec), PINNED_VARIABLE in os.environ
    progress.step(f"Checking the registry at {server.shown}")
    server.check_support()
    with server.session() as client:
        runs, versions = Runs(client, job, server), Versions(client, job, permit)
        versions.check_ownership()
        runs.close_abandoned()
        request_tags = tags.request_tags(job, os.environ.get(REQUEST_VARIABLE) or uuid.uuid4().hex)

        def earlier_run(key: str) -> str | None:
            for version in versions.with_key(key):
                runs.check_kept(version)
                return version.run_id
            return runs.registered_in(key, versions.model_identity()) or runs.earliest_with_evidence(key)

        key = (runs.pinned_key() or versions.pinned_key()) if is_pinned else None
        reports: Callable[[str, str | None], list[HolderReport]]
        if key and (run_id := earlier_run(key)):
            progress.step("These settings have a result, so no data is read; a new rerunToken would search again")
            reports = lambda run_id, _: recalled(job, versions, runs, run_id)  # noqa: E731
        else:
            progress.step(f"Reading {without_query(job.spec.data.uri)}", "Reading")
            table, whole = read_table(job.spec, base), list[Coded]()
            parts = table.parts
            prepared = prepare(table.frame, job.spec, versions.last_loss(), table.layout, whole.append)
            del table
            incumbents, key = Incumbents(job, prepared, runs, versions), run_key(job, prepared.fingerprint)
            checkpoints, reports = Checkpoints(client, runs, key), incumbents.reports
            for note in prepared.notes:
                progress.step(f"Note: {note}")
            if run_id := earlier_run(key):
                progress.step("These inputs have been searched before; a new rerunToken would search them again")
                incumbents.examine(whole.pop().dataset, run_id)
            else:
                with runs.started(tags.search_tags(job, key, prepared) | request_tags, parts) as run_id:
                    incumbents.examine(whole.pop().dataset, run_id)
                    pyarrow.default_memory_pool().release_unused()  # the search needs what Arrow would keep for later
                    attempt = Attempt(job, parts, prepared, server, runs, checkpoints, run_id, progress)
                    attempt.audit(attempt.search(versions.last_winner(prepared)))
            checkpoints.discard()

        progress.step("Registering the result", "Registering")
        publisher = Publisher(job, runs, versions, Alias(client, job, permit), permit, request_tags, reports)

        def finish(run_id: str, key: str) -> Report:
            outcome, evidence = publisher.publish(run_id)
            if is_pinned:
                runs.pin(outcome.run_id or run_id)
            if outcome.model:
                outcome.model.tracking_uri = server.shown
            # The operator may never have read the earlier pods, and counts what it missed from this.
            if {each.data.tags.get(tags.REQUEST) for each in runs.with_key(key)} == {request_tags[tags.REQUEST]}:
                outcome.whole_search = Usage(trials=evidence.trials, spend=evidence.spend)
            return Report(outcome, evidence, server.shown, runs.card_link(outcome.run_id or run_id))

        return server.patiently(partial(finish, run_id, key))
