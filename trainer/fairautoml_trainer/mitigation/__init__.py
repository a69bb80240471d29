"""Ways to make one configuration's model fairer. To add one, write a `Mitigate` and list it in `MITIGATIONS`."""

from typing import Protocol

from ..extensions import Catalogue
from ..learners.base import Recipe
from ..serving.predictors import Predictor


class Mitigate(Protocol):
    def __call__(self, recipe: Recipe) -> Predictor:
        """Trains on `recipe.problem.train`, towards each constraint's `aim`."""


LAGRANGIAN = "Lagrangian"
MITIGATIONS = Catalogue(
    "mitigations",
    __name__,
    {
        LAGRANGIAN: "lagrangian:lagrangian",
        "ExponentiatedGradient": "exponentiated_gradient:exponentiated_gradient",
        "GridSearch": "grid_search:grid_search",
        "GroupThresholds": "group_thresholds:group_thresholds",
        "DisparateImpactRepair": "repair:disparate_impact_repair",
    },
)
