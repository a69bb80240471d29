"""Simulated lives of a model in service: how often the monitor's test alarms within the limit, and how soon outside."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fairautoml_trainer.fairness.limits import Limit, MaxDifference, MaxLoss, MinRatio
from fairautoml_trainer.monitor import sequential
from fairautoml_trainer.monitor.tracks import SUMS, Track

from . import markdown

BATCHES, YEAR = 730, 365
_LIVES = 500


@dataclass(frozen=True)
class Life:
    limit: Limit
    sizes: Sequence[int]
    means: Callable[[int], Sequence[float]]
    """Each group's true rate or loss, by the batch."""
    is_heavy_tailed: bool = False

    def first_alarm(self, seed: int, batches: int = BATCHES) -> float:
        random, track = np.random.default_rng(seed), Track(groups=[])
        for batch in range(1, batches + 1):
            each = zip(self.sizes, self.means(batch), strict=True)
            track.add({str(group): self._sums(random, *own) for group, own in enumerate(each)}, self.limit)
            if track.wealth.sum() >= 1 / sequential.ALPHA:
                return batch
        return np.inf

    def _sums(self, random: np.random.Generator, rows: int, mean: float) -> np.ndarray:
        sums = np.zeros(SUMS)
        if isinstance(self.limit, MaxLoss):
            losses = mean * random.standard_t(3, rows) ** 2 / 3 if self.is_heavy_tailed else random.random(rows) < mean
            sums[:2], sums[3:] = (
                (rows, losses.sum()),
                np.sum(sequential.log_gains_on_a_cap(losses, self.limit.bound), 1),
            )
        else:
            sums[:2] = rows, random.binomial(rows, mean)
        return sums


_SIX = 400, 250, 150, 100, 70, 30
AT_THE_LIMIT = {
    "A gap, 2 groups": Life(MaxDifference(0.05), (700, 300), lambda _: (0.35, 0.3)),
    "A gap, 6 groups": Life(MaxDifference(0.05), _SIX, lambda _: (0.35, 0.3) * 3),
    "A ratio, 2 groups": Life(MinRatio(0.8), (700, 300), lambda _: (0.1, 0.08)),
    "A ratio, 6 groups, with seasons": Life(
        MinRatio(0.8), _SIX, lambda day: np.array((1, 0.8) * 3) * (0.5 + 0.3 * np.sin(day / 20))
    ),
    "A cap on errors": Life(MaxLoss(0.2), (700, 300), lambda _: (0.2, 0.2)),
    "A cap on a heavy-tailed loss": Life(MaxLoss(4), (700, 300), lambda _: (4, 4), is_heavy_tailed=True),
}


def slipping_to(gap: float) -> Life:
    return Life(MaxDifference(0.05), (700, 300), lambda day: (0.3 + (gap if day > YEAR else 0.03), 0.3))


def main() -> None:
    alarms = [
        [name, f"{np.isfinite([own.first_alarm(n) for n in range(_LIVES)]).mean():.1%}"]
        for name, own in AT_THE_LIMIT.items()
    ]
    print(markdown.table(["Exactly at its limit", "Lives that alarm"], map(list[object], alarms)), "\n")
    delays = {
        gap: np.median([slipping_to(gap).first_alarm(n) for n in range(_LIVES)]) - YEAR for gap in (0.07, 0.1, 0.15)
    }
    print(
        markdown.table(["After a year, 0.03 becomes", "Median batches to the alarm"], map(list[object], delays.items()))
    )


if __name__ == "__main__":
    main()
