"""In a cluster, a trainer changes the registry only once the operator confirms that its spec is the present one."""

import os
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

from fairautoml_api.errors import JobError
from fairautoml_api.pod_link import PERMIT_LIFETIME, PERMIT_VARIABLE
from fairautoml_api.status import Reason

_PATIENCE_SECONDS = 600


class Permit:
    def __init__(self, is_awaited: threading.Event | None = None) -> None:
        self.is_awaited = is_awaited or threading.Event()

    def obtain(self) -> None:
        """Waits for a permit from after this call, so that no earlier edit is missed. Call it before each write."""
        if not (path := os.environ.get(PERMIT_VARIABLE)):
            return
        asked, deadline = datetime.now(UTC), time.monotonic() + _PATIENCE_SECONDS
        self.is_awaited.set()
        try:
            while not _is_valid(Path(path).read_text(), asked):
                if time.monotonic() > deadline:
                    advice = "check that it runs, that it may patch pods, and that the nodes' clocks agree"
                    raise JobError(Reason.OPERATOR_UNAVAILABLE, f"The operator gave no permit to register; {advice}.")
                time.sleep(0.05)
        finally:
            self.is_awaited.clear()


def _is_valid(permit: str, asked: datetime) -> bool:
    return bool(permit) and datetime.fromisoformat(permit) >= max(asked, datetime.now(UTC) - PERMIT_LIFETIME)
