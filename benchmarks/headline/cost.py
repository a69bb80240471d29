"""What one Lagrangian mitigation costs, in plain fits of the same configuration."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean

from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.learners.base import Recipe
from fairautoml_trainer.mitigation.lagrangian import lagrangian

from ..cache import prepared_for
from ..grid import METRICS, Case

_REPEATS = 3


def measure(table: Path, seeds: list[int]) -> Iterator[tuple[str, str, int, float, float]]:
    """Learner, metric, rounds, and CPU seconds plain and mitigated. Plain is the library's own fit; both bin."""
    for metric in METRICS:
        problems = [
            prepared_for(Case(s, "default", table.stem, metric, 0.05, "NoMargin", 1), table).problem for s in seeds
        ]
        for name in ("XGBoost", "LightGBM"):
            learner = LEARNERS[name]()
            for rounds in (50, 200):
                recipes = [Recipe(learner, learner.known_good[0] | {"n_estimators": rounds}, p, 0) for p in problems]
                plain = fmean(_seconds(recipe.fit_plain) for recipe in recipes)
                yield name, metric, rounds, plain, fmean(_seconds(partial(lagrangian, recipe)) for recipe in recipes)


def _seconds(fit: Callable[[], object]) -> float:
    def once() -> float:
        start = time.process_time()
        fit()
        return time.process_time() - start

    return min(once() for _ in range(_REPEATS))
