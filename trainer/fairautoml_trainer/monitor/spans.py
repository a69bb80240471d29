"""When a version was in use, and so which traffic is its own."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

DAY = 86400


@dataclass(frozen=True)
class Spans:
    version: str
    periods: list[tuple[float, float]]
    """From and until, in seconds since 1970, the earliest first."""
    since: float
    made: float
    """When the version was registered."""

    def hold(self, times: np.ndarray, at_the_latest: np.ndarray | None = None) -> np.ndarray:
        last = times if at_the_latest is None else at_the_latest
        return np.logical_or.reduce([(max(start, self.since) <= times) & (last < end) for start, end in self.periods])


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def seconds_at(text: str) -> float:
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
