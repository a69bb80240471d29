"""Compares what the watches have shown with a fresh list, as kopf neither checks a watch nor replays a deletion."""

import asyncio
import logging
from http import HTTPStatus

from .. import Key
from ..settings import Settings
from .api_server import ApiError, ApiServer
from .inventory import Inventory

logger = logging.getLogger(__name__)


class Watchdog:
    def __init__(self, api: ApiServer, inventory: Inventory, settings: Settings) -> None:
        self._api, self._inventory, self._settings = api, inventory, settings
        self._suspects: set[tuple[Key, str | None]] = set()
        self.dead_watches: set[str] = set()
        self.reaches_the_api = True

    async def wait_for_the_crds(self) -> None:
        """kopf looks for them once, and Helm makes them in the same breath as the operator."""
        while await self._list() is None:
            await asyncio.sleep(1)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(self._settings.resync_seconds)
            listed = await self._list()
            self.reaches_the_api = listed is not None
            if listed is None:  # a restart would not bring the API server back
                self._suspects, self.dead_watches = set(), set()
            else:
                self._compare(listed)

    def _compare(self, listed: dict[Key, str]) -> None:
        """A watch may lag. But one that was behind on an object last time, and is still where it was, is dead."""
        inventory = self._inventory
        shown = {key: seen.version for key, seen in inventory.seen.items()}
        suspects = {(key, shown.get(key)) for key in listed.keys() | shown.keys() if listed.get(key) != shown.get(key)}
        silent = [key for key, _ in suspects & self._suspects]
        self._suspects, self.dead_watches = suspects, {key.plural for key in silent if key in listed}
        if self.dead_watches:
            logger.error("The watch of %s has stopped", " and ".join(sorted(self.dead_watches)))
        for key in silent:
            if key not in listed:  # deleted while kopf was between two watches
                inventory.forget(key)
        ours = {(key.namespace, seen.uid) for key, seen in inventory.seen.items()}
        inventory.warnings = {place: warning for place, warning in inventory.warnings.items() if place in ours}

    async def _list(self) -> dict[Key, str] | None:
        listed = {}
        namespaces: list[str | None] = [*self._settings.namespaces] or [None]
        for namespace in namespaces:
            try:
                for plural, selector in self._inventory.watched.items():
                    for each in await self._api.metadata(plural, namespace, selector):
                        listed[Key(plural, each["namespace"], each["name"])] = each["resourceVersion"]
            except Exception as error:
                logger.warning("Cannot list in %s: %s: %s", namespace or "the cluster", type(error).__name__, error)
                # A deleted namespace takes its Role along, and must not stop the work for the others.
                if not (namespace and isinstance(error, ApiError) and error.status == HTTPStatus.FORBIDDEN):
                    return None
        return listed
