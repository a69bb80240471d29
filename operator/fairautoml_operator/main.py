"""kopf's handlers. They only watch, so kopf adds no finalizer and no annotation to what Git owns."""

import logging
import os
from functools import partial
from typing import Any

import kopf

from fairautoml_api import GROUP, PLURAL, VERSION
from fairautoml_api.status import Status

from . import endpoints
from .kube import Kube
from .metrics import StatusCollector
from .pods import OWNER_LABEL, OWNER_NAME_ANNOTATION
from .reconcile import reconcile
from .settings import Settings
from .work_queue import WorkQueue


def find_cluster(settings: kopf.OperatorSettings) -> kopf.ConnectionInfo:
    # Never ~/.kube/config: outside a pod, the cluster must be named.
    find = kopf.login_with_kubeconfig if os.environ.get("KUBECONFIG") else kopf.login_with_service_account
    if (connection := find(settings=settings)) is None:
        raise kopf.PermanentError("There is no service account; outside a cluster, set KUBECONFIG.")
    return connection


@kopf.on.login()
def login(settings: kopf.OperatorSettings, **_: Any) -> kopf.ConnectionInfo:
    return find_cluster(settings)


@kopf.on.startup()
async def start(settings: kopf.OperatorSettings, memo: kopf.Memo, **_: Any) -> None:
    settings.posting.enabled = False
    settings.scanning.disabled = True  # it would need to list all CRDs and namespaces
    settings.watching.server_timeout = 600
    for plural in ("jobs", "pods"):
        settings.watching.label_selectors[plural] = OWNER_LABEL
    memo.kube = Kube(partial(find_cluster, settings))
    memo.queue = WorkQueue(partial(reconcile, memo.kube, memo.settings))
    memo.collector = StatusCollector()
    memo.endpoints = await endpoints.serve(memo.collector, memo.settings.metrics_host, memo.settings.metrics_port)


@kopf.on.cleanup()
async def stop(memo: kopf.Memo, **_: Any) -> None:
    await memo.queue.close()
    await memo.endpoints.cleanup()
    await memo.kube.close()


@kopf.on.event(GROUP, VERSION, PLURAL)
async def resource_changed(event: kopf.RawEvent, body: kopf.Body, memo: kopf.Memo, **_: Any) -> None:
    key = body.metadata.namespace, body.metadata.name
    if event["type"] == "DELETED":
        memo.collector.statuses.pop(key, None)
    else:
        memo.collector.statuses[key] = Status.model_validate(dict(body.status))
        memo.queue.wake(*key)


@kopf.on.event("batch", "v1", "jobs", annotations={OWNER_NAME_ANNOTATION: kopf.PRESENT})
@kopf.on.event("", "v1", "pods", annotations={OWNER_NAME_ANNOTATION: kopf.PRESENT})
async def child_changed(body: kopf.Body, memo: kopf.Memo, **_: Any) -> None:
    key = body.metadata.namespace, body.metadata.annotations[OWNER_NAME_ANNOTATION]
    if key in memo.collector.statuses:  # anyone can write an annotation, so it never goes into a URL unchecked
        memo.queue.wake(*key)


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("kopf.objects").setLevel(logging.WARNING)
    os.environ.setdefault("POD_ID", "fairautoml-operator")  # kopf would look up a user that has no passwd entry
    settings = Settings.model_validate_json(os.environ.get("FAIRAUTOML_SETTINGS", "{}"))
    kopf.run(clusterwide=True, standalone=True, memo=kopf.Memo(settings=settings))
