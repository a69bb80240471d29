"""kopf's handlers. They only watch, so kopf adds no finalizer and no annotation to what Git owns."""

import asyncio
import itertools
import logging
import os
from collections.abc import Iterator
from typing import Any

import kopf

from fairautoml_api import GROUP, VERSION
from fairautoml_api.logs import configure_logs

from .controllers import CONTROLLERS
from .controllers.metrics import StatusCollector
from .runtime import endpoints
from .runtime.api_server import ApiServer
from .runtime.reconciler import Reconciler
from .runtime.watchdog import Watchdog
from .settings import Settings


class _EndlessBackoffs:
    """When kopf's run out the operator exits, and one deleted namespace would keep it down for all the others."""

    def __iter__(self) -> Iterator[float]:
        return itertools.chain((1, 1, 2, 4), itertools.repeat(10))


@kopf.on.login()
def login(settings: kopf.OperatorSettings, **_: Any) -> kopf.ConnectionInfo:
    # Never ~/.api/config: outside a pod, the cluster must be named.
    find = kopf.login_with_kubeconfig if os.environ.get("KUBECONFIG") else kopf.login_with_service_account
    if (connection := find(settings=settings)) is None:
        raise kopf.PermanentError("There is no service account; outside a cluster, set KUBECONFIG.")
    return connection


@kopf.on.startup()
async def start(settings: kopf.OperatorSettings, memo: kopf.Memo, **_: Any) -> None:
    settings.posting.enabled = False
    settings.scanning.disabled = True  # it would need to list all CRDs and namespaces
    settings.networking.error_backoffs = _EndlessBackoffs()
    settings.watching.server_timeout = 600
    settings.watching.field_selectors["events"] = "type=Warning"
    memo.api = await ApiServer.connect()
    memo.reconciler = reconciler = Reconciler(CONTROLLERS, memo.api, memo.settings)
    for plural, selector in reconciler.inventory.watched.items():
        if selector:
            settings.watching.label_selectors[plural] = selector
    watchdog = Watchdog(memo.api, reconciler.inventory, memo.settings)
    await watchdog.wait_for_the_crds()
    memo.tasks = [asyncio.create_task(watchdog.run()), asyncio.create_task(reconciler.poller.run())]
    memo.endpoints = await endpoints.serve(StatusCollector(reconciler.statuses), watchdog, memo.settings)


@kopf.on.cleanup()
async def stop(memo: kopf.Memo, **_: Any) -> None:
    for task in memo.tasks:
        task.cancel()
    await memo.reconciler.queue.close()
    await memo.endpoints.cleanup()
    await memo.api.close()


@kopf.on.event("batch", "v1", "jobs")
@kopf.on.event("", "v1", "pods")
async def changed(event: kopf.RawEvent, resource: kopf.Resource, memo: kopf.Memo, **_: Any) -> None:
    memo.reconciler.inventory.record(resource.plural, event["object"], is_deleted=event["type"] == "DELETED")


for _plural in CONTROLLERS:
    kopf.on.event(GROUP, VERSION, _plural)(changed)


@kopf.on.event("", "v1", "events")
async def warned(event: kopf.RawEvent, memo: kopf.Memo, **_: Any) -> None:
    if event["type"] != "DELETED":
        memo.reconciler.inventory.warn(event["object"])


def main() -> None:
    settings = Settings.model_validate_json(os.environ.get("FAIRAUTOML_SETTINGS", "{}"))
    configure_logs(settings.log_format, "%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("kopf.objects").setLevel(logging.ERROR)
    os.environ.setdefault("POD_ID", "fairautoml-operator")  # kopf would look up a user that has no passwd entry
    memo = kopf.Memo(settings=settings)
    kopf.run(standalone=True, clusterwide=not settings.namespaces, namespaces=settings.namespaces, memo=memo)
