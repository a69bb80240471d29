"""Gathers one resource's state, asks for a plan, and carries it out."""

import logging
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from fairautoml_api import API_VERSION
from fairautoml_api.logs import without_secrets
from fairautoml_api.resource_status import Reconciled

from .. import OWNER_LABEL, Key, Manifest
from ..settings import Settings
from .api_server import ApiError, ApiServer
from .inventory import Inventory
from .plans import PERMIT_ANNOTATION, Controller, Notice, Plan, Snapshot, is_going, is_owned_by, parent_of, timestamp
from .progress import ProgressPoller
from .work_queue import WorkQueue

logger = logging.getLogger(__name__)
_AT_ONCE = timedelta(0)
_AFTER_A_REFUSAL = timedelta(seconds=30)


class Reconciler:
    def __init__(self, controllers: dict[str, Controller], api: ApiServer, settings: Settings) -> None:
        self._api, self._settings = api, settings
        self.queue = WorkQueue(self._reconcile)
        self.inventory = Inventory(controllers, self.queue.wake)
        self.poller = ProgressPoller(self.inventory, settings.progress_seconds)
        self.statuses: dict[Key, Reconciled] = {}
        """As stored, for the metrics."""

    async def _reconcile(self, key: Key) -> timedelta | None:
        """Returns when to look again even if nothing changes."""
        now = datetime.now(UTC)  # before the read, as a permit says that the spec still stood at this time
        resource = await self._api.get(key) if key in self.inventory.seen else None
        if resource is None or is_going(resource):
            self.statuses.pop(key, None)
            return None
        controller = self.inventory.controllers[key.plural]
        children, snapshot = controller.children, await self._snapshot(controller, resource)
        planned = controller.plan(resource, snapshot, now, self._settings)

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
                await self._store(
                    key, stored, controller.plan(stored, replace(snapshot, refusal=str(error)), now, self._settings)
                )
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

    async def _snapshot(self, controller: Controller, resource: Manifest) -> Snapshot:
        if resource.get("status", {}).get("observedGeneration", -1) < 0:  # a status is stored before any child is made
            return Snapshot()
        # Children first: a pod read afterwards is at least as far along as its Job says.
        children = [each for each in await self._labelled(controller.children, resource) if is_owned_by(each, resource)]
        pods = await self._labelled("pods", resource) if controller.children == "jobs" else []
        namespace, warnings = resource["metadata"]["namespace"], self.inventory.warnings_about([*children, *pods])
        related = await self._api.labelled(controller.reads, namespace, "") if controller.reads else []
        return Snapshot(children, pods, self.poller.reports, warnings, related=related)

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
        if parent_of(resource):
            self.statuses.pop(key, None)  # its parent's series hold it
        else:
            self.statuses[key] = planned.status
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
