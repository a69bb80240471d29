"""How much of the search is left, in seconds and in trials."""

import math
from collections.abc import Callable

Clock = Callable[[], float]


class Budget:
    def __init__(self, seconds: float, max_trials: int | None, clock: Clock) -> None:
        self.seconds, self.max_trials = seconds, max_trials or math.inf
        self.trials_started = 0
        self._clock, self._start = clock, clock()

    @property
    def elapsed(self) -> float:
        return self._clock() - self._start

    @property
    def seconds_left(self) -> float:
        return self.seconds - self.elapsed

    @property
    def share_used(self) -> float:
        return max(self.elapsed / self.seconds, self.trials_started / self.max_trials)
