"""Runs reconciles: one at a time for each resource, and again after a failure, which kopf's event handlers are not."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta

from .. import Key

logger = logging.getLogger(__name__)
_AT_A_TIME = 16
_LONGEST_BACKOFF_SECONDS = 30


class WorkQueue:
    def __init__(self, reconcile: Callable[[Key], Awaitable[timedelta | None]]) -> None:
        self._reconcile = reconcile
        self._slots = asyncio.Semaphore(_AT_A_TIME)
        self._active: dict[Key, tuple[asyncio.Event, asyncio.Task[None]]] = {}

    def wake(self, key: Key) -> None:
        if key not in self._active:
            woken = asyncio.Event()
            self._active[key] = woken, asyncio.create_task(self._attend(key, woken))
        self._active[key][0].set()

    async def close(self) -> None:
        tasks = [task for _, task in self._active.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _attend(self, key: Key, woken: asyncio.Event) -> None:
        backoff = 0.5
        while True:
            try:
                async with self._slots:
                    woken.clear()
                    delay = await self._reconcile(key)
                backoff = 0.5
            except Exception as error:
                backoff = min(2 * backoff, _LONGEST_BACKOFF_SECONDS)
                logger.warning(
                    "%s %s/%s: trying again in %g s after %s: %s", *key, backoff, type(error).__name__, error
                )
                delay = timedelta(seconds=backoff)
            if delay is None and not woken.is_set():
                del self._active[key]
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), None if delay is None else delay.total_seconds())
