"""What one Lagrangian mitigation costs, in plain fits of the same configuration."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean

from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.learners.base import Recipe
from fairautoml_trainer.mitigation.lagrangian import lagrangian

from ..cache import prepared_for
from ..grid import METRICS, Case
from ..timing import least_seconds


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
                plain = fmean(least_seconds(recipe.fit_plain) for recipe in recipes)
                yield (
                    name,
                    metric,
                    rounds,
                    plain,
                    fmean(least_seconds(partial(lagrangian, recipe)) for recipe in recipes),
                )
