"""fairlearn's ExponentiatedGradient (Agarwal et al. 2018), with its default settings."""

import numpy as np

from ..learners.base import Recipe
from ..serving.predictors import RandomizedPredictor
from . import Abilities
from .inequalities import Inequalities


@Abilities(imports=("fairlearn.reductions",))
def exponentiated_gradient(recipe: Recipe) -> RandomizedPredictor:
    from fairlearn.reductions import ExponentiatedGradient

    from .reductions import Constraints, Oracle

    train = recipe.problem.train
    constraints = Constraints(Inequalities(recipe.problem))
    # fairlearn stops at half a standard error of |decision - y|, which is an error rate only for two classes.
    tolerance = None if recipe.problem.target.classes == 2 else 0.25 / np.sqrt(len(train))
    reduction = ExponentiatedGradient(Oracle(recipe, constraints), constraints, nu=tolerance).fit(train.x, train.y)
    # Only the members are kept: the reduction itself holds the training rows.
    chances = reduction.weights_[reduction.weights_ > 1e-9]
    members = [reduction.predictors_[index].predictor for index in chances.index]
    return RandomizedPredictor(members, (chances / chances.sum()).tolist())
