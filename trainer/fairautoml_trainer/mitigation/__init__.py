"""Ways to make one configuration's model fairer.

To add one, write a `Mitigate` function in a file here, both named as the spec names it but in snake case, and list it
with its restrictions in fairautoml_api/spec/mitigations.py. Then run `make generate`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from fairautoml_api.spec import mitigations

from ..extensions import Catalogue
from ..learners.base import Recipe
from ..problem import Problem
from ..serving.predictors import Predictor

MITIGATIONS = Catalogue("mitigations", __name__, tuple(mitigations.MITIGATIONS))


class Mitigate(Protocol):
    def __call__(self, recipe: Recipe) -> Predictor:
        """Trains on `recipe.problem.train`, towards each constraint's `target_bound`."""


@dataclass(frozen=True)
class Abilities:
    """What the search may do with a mitigation beyond calling it. Decorate the function with one to declare that."""

    fits: Callable[[Problem], float] | None = None
    """Estimates how many fits one try takes. Only a mitigation that has this gets a turn under `mitigation: Auto`."""
    solve: Callable[..., Any] | None = None
    """Meets the bounds on held-out rows in about one fit, from a recipe, folds and earlier multipliers. The search then
    cross-validates, mitigates first and fits samples of a large table."""
    imports: tuple[str, ...] = ()
    """Slow modules that it imports only when called. If the spec names it, workers import them before any trial."""

    def __call__(self, mitigate: Mitigate) -> Mitigate:
        vars(mitigate)["abilities"] = self
        return mitigate


def abilities_of(name: str) -> Abilities:
    return getattr(MITIGATIONS[name], "abilities", Abilities())
