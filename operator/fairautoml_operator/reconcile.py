"""Gathers one resource's state, asks for a plan, and carries it out."""

import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from fairautoml_api import API_VERSION, PLURAL
from fairautoml_api.logs import without_secrets
from fairautoml_api.resource_status import Reconciled

from . import OWNER_LABEL, Key, Manifest
from .actions import Notice, Plan, is_going, is_owned_by, timestamp
from .api_server import ApiError, ApiServer
from .inventory import Inventory, owner_of
from .metrics import StatusCollector
from .observe import Observed
from .plan import plan
from .pods import PERMIT_ANNOTATION
from .progress import ProgressPoller
from .schedule import plan_schedule
from .settings import Settings
from .work_queue import WorkQueue

logger = logging.getLogger(__name__)
Planner = Callable[[Manifest, str | None], Plan[Reconciled]]
"""From the resource, and the API server's refusal of the child that was planned before."""
_AT_ONCE = timedelta(0)
_AFTER_A_REFUSAL = timedelta(seconds=30)


class Reconciler:
    def __init__(self, api: ApiServer, settings: Settings) -> None:
        self._api, self._settings = api, settings
        self.queue = WorkQueue(self._reconcile)
        self.inventory = Inventory(self.queue.wake)
        self.poller = ProgressPoller(self.inventory, settings.progress_seconds)
        self.collector = StatusCollector()

    async def _reconcile(self, key: Key) -> timedelta | None:
        """Returns when to look again even if nothing changes."""
        now = datetime.now(UTC)  # before the read, as a permit says that the spec still stood at this time
        resource = await self._api.get(key) if key in self.inventory.seen else None
        if resource is None or is_going(resource):
            self.collector.statuses.pop(key, None)
            return None
        children = "jobs" if key.plural == PLURAL else PLURAL
        planner = await (self._job_planner if key.plural == PLURAL else self._schedule_planner)(resource, now)
        planned = planner(resource, None)

        if (stored := await self._store(key, resource, planned)) is None:
            return _AT_ONCE
        for stale in planned.delete:
            await self._api.delete(children, stale["metadata"])
        if planned.create:
            try:
                await self._api.create(children, planned.create)
            except ApiError as error:
                if not error.is_refusal:
                    raise
                await self._store(key, stored, planner(stored, str(error)))
                return _AFTER_A_REFUSAL
        if planned.permit:
            try:
                await self._api.annotate("pods", planned.permit["metadata"], {PERMIT_ANNOTATION: now.isoformat()})
            except ApiError as error:
                if not error.is_refusal:
                    raise
                await self._announce(resource, Notice("PermitRefused", str(error), is_warning=True))
                return _AFTER_A_REFUSAL
        return planned.recheck_after

    async def _job_planner(self, resource: Manifest, now: datetime) -> Planner:
        observed = Observed()
        if "attempt" in resource.get("status", {}):  # it is stored before any Job is made
            # Jobs first: a pod read afterwards is at least as far along as its Job says.
            jobs = [job for job in await self._labelled("jobs", resource) if is_owned_by(job, resource)]
            pods = await self._labelled("pods", resource)
            observed = Observed(jobs, pods, self.poller.reports, self.inventory.warnings_about([*jobs, *pods]))
        return lambda current, refusal: plan(current, replace(observed, refusal=refusal), now, self._settings)

    async def _schedule_planner(self, resource: Manifest, now: datetime) -> Planner:
        jobs = [job for job in await self._labelled(PLURAL, resource) if is_owned_by(job, resource)]
        return lambda current, refusal: plan_schedule(current, jobs, now, self._settings, refusal)

    async def _labelled(self, plural: str, owner: Manifest) -> list[Manifest]:
        metadata = owner["metadata"]
        return await self._api.labelled(plural, metadata["namespace"], f"{OWNER_LABEL}={metadata['uid']}")

    async def _store(self, key: Key, resource: Manifest, planned: Plan[Reconciled]) -> Manifest | None:
        stored: Manifest | None = resource
        if (status := planned.status.to_json_dict()) != resource.get("status"):
            if (stored := await self._api.replace_status(key, resource, status)) is None:
                return None
            for notice in planned.notices:
                await self._announce(resource, notice)
        # Only what is stored is exported, so that no counter is lower after a restart.
        if owner_of(key.plural, resource["metadata"]):
            self.collector.statuses.pop(key, None)  # its schedule's series hold it
        else:
            self.collector.statuses[key] = planned.status
        return stored

    async def _announce(self, resource: Manifest, notice: Notice) -> None:
        kind, now = resource["kind"], timestamp(datetime.now(UTC))
        namespace, name, uid = (resource["metadata"][field] for field in ("namespace", "name", "uid"))
        about = {"kind": kind, "namespace": namespace, "resource": name, "reason": notice.reason}
        logger.info("%s %s/%s: %s", kind, namespace, name, notice.reason, extra=about)
        event = {
            "metadata": {"generateName": "fairautoml-", "namespace": namespace},
            "involvedObject": {
                "apiVersion": API_VERSION,
                "kind": kind,
                "namespace": namespace,
                "name": name,
                "uid": uid,
            },
            "type": "Warning" if notice.is_warning else "Normal",
            "reason": notice.reason,
            "message": without_secrets(notice.message)[:1000],
            "source": {"component": "fairautoml-operator"},
            "firstTimestamp": now,
            "lastTimestamp": now,
        }
        try:
            await self._api.create("events", event)
        except ApiError as error:  # a lost event must not hold up the work
            logger.warning("%s/%s: no event was recorded: %s", namespace, name, error)
