"""One pass of a FairAutoMLRelease, the same in a pod and on a laptop: point the alias, then read the new traffic."""

import logging
import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fairautoml_api.base import seconds_of
from fairautoml_api.errors import JobError, invalid_spec
from fairautoml_api.release_status import ReleaseOutcome
from fairautoml_api.resource import FairAutoMLRelease
from fairautoml_api.spec import JobSpec, MonitorSpec, S3Spec
from fairautoml_api.status import EXIT_RETRY, Reason

from .audit.outside_model import OutsideModel
from .monitor import words
from .monitor.kserve import is_log
from .monitor.page import page_of
from .monitor.passes import Pass, Traffic
from .monitor.policy import Decider, Watched
from .monitor.spans import DAY, Spans, seconds_at
from .monitor.state import State
from .registry import standing, tags
from .registry.monitor_store import MonitorStore, Overtaken
from .registry.packaging import NotLoaded, any_model, load_model
from .registry.permit import Permit
from .registry.promotion import Promotion
from .registry.server import Server

logger = logging.getLogger(__name__)
_A_LONG_WEEKEND = 3 * DAY


def run_pass(release: FairAutoMLRelease, base: Path, permit: Permit, now: float) -> ReleaseOutcome:
    """The alias moves first, so that no fault of the traffic can hold up a rollback."""
    spec, monitor, state = release.spec, release.spec.monitor, None
    server = Server.of(spec.registry, monitor.traffic.s3 if monitor else S3Spec())
    logger.info("Checking the registry at %s", server.shown)
    with server.session():
        server.check_support()
        version, refusal = (promotion := Promotion(release, server, permit, now)).carry_out()
        if version is None:
            assert refusal
            return ReleaseOutcome.ended(refusal.reason, refusal.message)
        model, faults = promotion.describe(version), list[JobError]()
    try:
        with server.session():
            if monitor:
                state, faults = _watch(promotion, version, monitor, base)
            model.standing = standing.show(server.client, model.name, model.version)
    except JobError as error:
        faults = [error]
    subject = f"Version {model.version} of {model.name} is @{spec.registry.alias}."
    if model.standing in ("Breached", "FailedRetest") and not (state and state.status.breached_at):
        subject += f" Its standing in MLflow is {model.standing}."
    if monitor and monitor.policy and tags.KEY in version.tags:
        subject += " A job made it, so monitor.policy is not used."
    outcome = _outcome(subject, state, refusal, faults)
    outcome.model, outcome.monitor = model, state.status if state else None
    return outcome


def _outcome(subject: str, state: State | None, refusal: JobError | None, faults: list[JobError]) -> ReleaseOutcome:
    reason = Reason.NO_BREACH if state and state.status.rows else Reason.RELEASED
    lines = [subject, *([words.headline(state), *words.remarks(state)] if state else [])]
    if state and state.status.uncovered == 1:
        reason = Reason.INVALID_DATA
    if faults:
        reason = faults[0].reason
        lines.insert(len(lines) if state and state.status.breached_at else 0, faults[0].message)
    if state and state.status.breached_at:
        reason, lines = Reason.BREACHED, [*lines, "Retrain on a table that has the latest rows, and release that."]
    if refusal:
        reason, lines = reason if reason.exit_code == EXIT_RETRY else refusal.reason, [refusal.message, *lines]
    return ReleaseOutcome.ended(reason, " ".join(lines))


def _watch(promotion: Promotion, version: Any, monitor: MonitorSpec, base: Path) -> tuple[State, list[JobError]]:
    release, server, now = promotion.release, promotion.server, promotion.now
    spans = Spans(
        str(version.version), promotion.periods_of(version), _since(monitor), version.creation_timestamp / 1000
    )
    traffic = Traffic(monitor, spans, base)
    while True:
        with tempfile.TemporaryDirectory() as scratch, suppress(Overtaken):
            version = server.client.get_model_version(version.name, version.version)
            stored = (store := MonitorStore(release, server, version, Path(scratch))).load()
            try:
                if traffic.has_news(stored, now):
                    return _read_on(promotion, version, traffic, store, stored.model_copy(deep=True), Path(scratch))
            except JobError as error:  # a breach stands through any fault
                return stored, [error]
            _note_silence(stored, promotion, monitor)
            store.point_at(stored)
            return stored, []


def _read_on(
    promotion: Promotion, version: Any, traffic: Traffic, store: MonitorStore, state: State, scratch: Path
) -> tuple[State, list[JobError]]:
    is_run = not traffic.monitor.traffic.decision_column and not all(map(is_log, traffic.files))
    if state.in_use_since != promotion.in_use_since and not (is_run or traffic.says_whose_rows_are):
        _take_over(promotion, store, state, scratch)
    with _policy_of(promotion, version, is_run) as (watched, decider):
        (this := Pass(traffic, watched, decider, state, store, scratch, promotion.now)).run()
    _note_silence(state, promotion, traffic.monitor)
    store.commit(state, page_of(state, watched, promotion.describe(version), promotion.release.full_name))
    return state, this.faults


def _take_over(promotion: Promotion, store: MonitorStore, state: State, scratch: Path) -> None:
    """So that the last version's decisions, if they are delivered again, are not held against this one."""
    if last := promotion.predecessor():
        with suppress(JobError):  # its state may be gone
            theirs = (other := MonitorStore(promotion.release, promotion.server, last, scratch)).load()
            for names, kept in ((theirs.ids, state.others_ids), ([theirs.ledger], state.others_ledgers)):
                kept += [store.keep(other.path_of(name)) for name in names if name and name not in kept]
    state.in_use_since = promotion.in_use_since


def _note_silence(state: State, promotion: Promotion, monitor: MonitorSpec) -> None:
    last = max(seconds_at(state.status.last_traffic_time or "1970-01-01"), promotion.in_use_since)
    state.status.traffic_stopped = promotion.now - last > _longest_silence(promotion.release, monitor, promotion.now)


def _since(monitor: MonitorSpec) -> float:
    try:
        return seconds_at(monitor.traffic.since) if monitor.traffic.since else -math.inf
    except ValueError:
        raise invalid_spec("spec.monitor.traffic.since: there is no such day or time.") from None


def _longest_silence(release: FairAutoMLRelease, monitor: MonitorSpec, now: float) -> float:
    if monitor.traffic.max_silence:
        return seconds_of(monitor.traffic.max_silence)
    last = (cron := release.cron()).latest(datetime.fromtimestamp(now, UTC))
    return max(_A_LONG_WEEKEND, (cron.after(cron.after(last)) - last).total_seconds())


@contextmanager
def _policy_of(promotion: Promotion, version: Any, is_run: bool) -> Iterator[tuple[Watched, Decider | None]]:
    uri = f"models:/{version.name}/{version.version}"
    if spec := _spec_of(promotion, version):
        try:
            model = load_model(promotion.server, version.name, uri)
        except NotLoaded as error:
            raise JobError(Reason.INVALID_MODEL, f"Version {version.version} does not load ({error}).") from None
        yield Watched.of(spec, model.labels), Decider(model.columns, model.predict) if is_run else None
        return
    watched = Watched.as_declared(promotion.release.spec)
    if not is_run:
        yield watched, None
    elif not promotion.release.spec.registry.allow_foreign_model:
        advice = "name monitor.traffic.decisionColumn, or set registry.allowForeignModel to true"
        raise invalid_spec(f"No job made version {version.version}, and running it would run its code; {advice}.")
    else:
        with any_model(uri, watched.spec) as outside:
            yield watched, _decider(outside, watched.spec)


def _decider(model: OutsideModel, spec: JobSpec) -> Decider:
    names = model.schema.input_names() if model.schema and model.schema.has_input_names() else None
    return Decider(names, lambda rows: model.answers(model.inputs(rows, rows, spec)))


def _spec_of(promotion: Promotion, version: Any) -> JobSpec | None:
    with suppress(KeyError, ValueError):  # a long one is cut short
        return JobSpec.model_validate_json(version.tags[tags.SPEC])
    card = promotion.card_of(version)
    return JobSpec.model_validate(card.lineage.spec) if card else None
