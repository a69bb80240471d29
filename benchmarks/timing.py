"""Times one piece of work in this process."""

import time
import timeit
from collections.abc import Callable


def least_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """CPU seconds of the quickest try."""
    return min(timeit.repeat(work, timer=time.process_time, repeat=repeats, number=1))
