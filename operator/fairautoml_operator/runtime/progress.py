"""Pulls reports from running trainers. It works beside the reconciles, so a pod that does not answer delays none."""

import asyncio
import time
from contextlib import suppress

import aiohttp
from yarl import URL

from fairautoml_api.pod_link import PROGRESS_PORT, PodReport, progress_path

from .. import Key
from .inventory import Inventory, Seen

_MOST_BYTES, _REPLY_SECONDS = 4096, 3
_SECONDS_BETWEEN_LOOKS = 0.25


class ProgressPoller:
    def __init__(self, inventory: Inventory, seconds: float) -> None:
        self._inventory, self._seconds = inventory, seconds
        self.reports: dict[str, PodReport] = {}
        """By the pod's uid, for those that answered when last asked."""

    async def run(self) -> None:
        # A session of its own, which has no credentials to send.
        timeout = aiohttp.ClientTimeout(total=self._seconds + _REPLY_SECONDS, connect=_REPLY_SECONDS)
        connector = aiohttp.TCPConnector(limit=0, force_close=True)
        async with (
            aiohttp.ClientSession(timeout=timeout, connector=connector, auto_decompress=False) as session,
            asyncio.TaskGroup() as group,
        ):
            polls: dict[str, asyncio.Task[None]] = {}
            while True:
                pods = {seen.uid: (key, seen) for key, seen in self._inventory.seen.items() if key.plural == "pods"}
                polls = {uid: poll for uid, poll in polls.items() if not poll.done()}
                for uid in self.reports.keys() - pods.keys():
                    del self.reports[uid]
                for uid, (key, pod) in pods.items():
                    if pod.address and uid not in polls:
                        polls[uid] = group.create_task(self._poll(session, key, pod))
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)

    async def _poll(self, session: aiohttp.ClientSession, key: Key, pod: Seen) -> None:
        """The trainer holds its answer back until the next is due, or until it needs a permit."""
        last, began = self.reports.get(pod.uid), time.monotonic()
        wait = self._seconds if last and not last.awaits_permit else 0
        report = await _ask(session, pod, wait)
        if report != last:
            if report:
                self.reports[pod.uid] = report
            else:
                self.reports.pop(pod.uid, None)
            self._inventory.wake_owner(key)
        if not (report and report.awaits_permit):
            await asyncio.sleep(began + (wait if report else 1) - time.monotonic())


async def _ask(session: aiohttp.ClientSession, pod: Seen, wait: float) -> PodReport | None:
    with suppress(aiohttp.ClientError, OSError, ValueError):
        url = URL.build(scheme="http", host=pod.address or "", port=PROGRESS_PORT, path=progress_path(pod.uid))
        headers = {"Prefer": f"wait={wait:.0f}"}
        async with session.get(url, headers=headers, allow_redirects=False, raise_for_status=True) as response:
            if 0 < (response.content_length or 0) <= _MOST_BYTES:
                return PodReport.model_validate_json(await response.read())
    return None
