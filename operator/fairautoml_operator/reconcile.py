"""Gathers one resource's state, asks for a plan, and carries it out."""

import logging
from datetime import UTC, datetime, timedelta
from http import HTTPStatus

from fairautoml_api import API_VERSION, KIND, PLURAL
from fairautoml_api.status import Outcome, Status

from . import Manifest
from .conditions import conditions_of
from .kube import ApiError, Kube
from .observe import is_owned_by
from .plan import Observed, plan, timestamp, with_outcome
from .pods import OWNER_LABEL
from .settings import Settings

logger = logging.getLogger(__name__)
_AT_ONCE = timedelta(0)
_AFTER_A_REFUSAL = timedelta(seconds=30)


async def reconcile(kube: Kube, settings: Settings, namespace: str, name: str) -> timedelta | None:
    """Returns when to look again even if nothing changes."""
    resource = await kube.get(PLURAL, namespace, name)
    if resource is None or "deletionTimestamp" in resource["metadata"]:
        return None
    selector = f"{OWNER_LABEL}={resource['metadata']['uid']}"
    # Jobs first: a pod read afterwards is at least as far along as its Job says.
    jobs = [job for job in await kube.labelled("jobs", namespace, selector) if is_owned_by(job, resource)]
    pods = await kube.labelled("pods", namespace, selector) if jobs else []
    now = datetime.now(UTC)
    planned = plan(resource, Observed(jobs, pods), now, settings)

    stored = await _store(kube, resource, planned.status)
    if stored is None:
        return _AT_ONCE
    for stale in planned.delete:
        await kube.delete("jobs", namespace, stale)
    if planned.create:
        try:
            await kube.create("jobs", planned.create)
        except ApiError as error:
            if error.status not in (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.UNPROCESSABLE_ENTITY):
                raise
            refused = with_outcome(planned.status, Outcome(reason="JobRefused", message=str(error)[:1000]))
            refused.conditions = conditions_of(refused, timestamp(now))
            await _store(kube, stored, refused)
            return _AFTER_A_REFUSAL
    return planned.recheck_after


async def _store(kube: Kube, resource: Manifest, status: Status) -> Manifest | None:
    before, after = resource.get("status", {}), status.to_json_dict()
    if before == after:
        return resource
    stored = await kube.replace_status(resource, after)
    if stored and before.get("reason") != status.reason:
        await _announce(kube, stored["metadata"], status)
    return stored


async def _announce(kube: Kube, metadata: Manifest, status: Status) -> None:
    namespace, name, now = metadata["namespace"], metadata["name"], timestamp(datetime.now(UTC))
    logger.info("%s/%s: %s, %s", namespace, name, status.phase, status.reason)
    subject = {"apiVersion": API_VERSION, "kind": KIND, "namespace": namespace, "name": name, "uid": metadata["uid"]}
    event = {
        "metadata": {"generateName": "fairautoml-", "namespace": namespace},
        "involvedObject": subject,
        "type": "Normal" if status.phase == "Succeeded" or status.reason in ("Starting", "Training") else "Warning",
        "reason": status.reason,
        "message": (status.message or "")[:1000],
        "source": {"component": "fairautoml-operator"},
        "firstTimestamp": now,
        "lastTimestamp": now,
    }
    try:
        await kube.create("events", event)
    except ApiError as error:  # a lost event must not hold up the work
        logger.warning("%s/%s: no event was recorded: %s", namespace, name, error)
