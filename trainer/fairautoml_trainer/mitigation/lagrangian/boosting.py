"""Moves the multipliers between the rounds of one boosting run, so that mitigating costs about one fit.

The idea is FairGBM's (Cruz et al. 2023); taking the gaps from held-out rows is from Cotter et al. (2018).
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ...learners.base import Booster, Derivatives, Recipe
from ...learners.folds import Fold, Folds
from ...learners.target_statistics import with_target_statistics
from ...serving.predictors import Predictor
from ...serving.target_statistics import WithTargetStatistics
from .dual_ascent import DualAscent, GroupCosts, Multipliers
from .objectives import objective_of
from .steps import Step, Steps

# A booster takes about 1 / learning rate rounds to follow a multiplier, which is the unit of patience too.
_PATIENCE, _MOST_PATIENCE = 2.5, 16.0


def boost(booster: Booster, recipe: Recipe, folds: Folds, start: Multipliers | None = None) -> Step:
    """Grows a booster on each fold in step, under shared multipliers. With no constraints, this is early stopping."""
    # Unlike members make a better average. But multipliers act through a few columns, and members that draw those in
    # different rounds have no cut-off in common.
    apart = 0 if recipe.problem.rule and recipe.problem.constraints else 1
    members = [
        _Member(booster, replace(recipe, seed=recipe.seed + apart * n), fold) for n, fold in enumerate(folds.parts)
    ]

    def build(rounds: int) -> Predictor:
        return folds.averaged([member.predictor(rounds) for member in members])

    rate, rounds = recipe.config["learning_rate"], recipe.config.get("n_estimators")
    ascent = DualAscent(recipe.problem.constraints, folds.held_out, rate, start)
    steps, judged = Steps(recipe.problem, folds.held_out), objective_of(recipe.problem, folds.held_out)
    descent = _Descent()
    while True:
        raw_scores = np.concatenate([member.add_round(ascent.group_costs) for member in members])
        descent.add(raw_scores, judged.derivatives(ascent.group_costs))
        _, means = steps.add(judged.predictions(raw_scores), ascent.multipliers, partial(build, steps.count + 1))
        ascent.update(means)
        best = steps.best
        is_settled = best.evaluation.fair and steps.count >= max(best.number, descent.lowest_at) + _PATIENCE / rate
        if steps.count >= rounds if rounds else is_settled or steps.count >= best.number + _MOST_PATIENCE / rate:
            return best


class _Descent:
    """Follows the smooth objective on the held-out rows. Their error rate is too noisy to show when to stop."""

    def __init__(self) -> None:
        self._raw_scores: np.ndarray | float = 0.0
        self._heights = [0.0]

    def add(self, raw_scores: np.ndarray, derivatives: Derivatives) -> None:
        """The multipliers move, so each round is measured under its own: by the slope halfway along it."""
        gradients, _ = derivatives((self._raw_scores + raw_scores) / 2)
        self._heights.append(self._heights[-1] + float((gradients * (raw_scores - self._raw_scores)).sum()))
        self._raw_scores = raw_scores

    @property
    def lowest_at(self) -> int:
        return int(np.argmin(self._heights))


class _Member:
    """One fold's booster."""

    def __init__(self, booster: Booster, recipe: Recipe, fold: Fold) -> None:
        self._objective = objective_of(recipe.problem, fold.problem.train)
        # The paper's spaces, which set the rounds, fit the columns as they are.
        fold, self._statistics = (fold, None) if "n_estimators" in recipe.config else with_target_statistics(fold)
        self._growth = booster.grow(recipe.config, fold, recipe.seed)

    def add_round(self, group_costs: GroupCosts) -> np.ndarray:
        """Returns the raw scores of the fold's held-out rows."""
        self._growth.add_round(self._objective.derivatives(group_costs))
        return self._growth.held_out_margins()

    def predictor(self, rounds: int) -> Predictor:
        scorer = self._growth.scorer(rounds)
        return self._objective.predictor(WithTargetStatistics(self._statistics, scorer) if self._statistics else scorer)
