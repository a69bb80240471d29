"""Moves the multipliers between the rounds of one boosting run, so that mitigating costs about one fit.

The idea is FairGBM's (Cruz et al. 2023); taking the gaps from held-out rows is from Cotter et al. (2018).
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ...learners.base import Booster, Growth, Recipe
from ...learners.folds import Fold, Folds
from ...serving.predictors import Predictor
from .dual_ascent import DualAscent, Gains, Multipliers
from .objectives import Objective, objective_of
from .steps import Step, Steps

# A booster takes about 1 / learning rate rounds to follow a multiplier, which is the unit of patience too.
_PATIENCE, _PATIENCE_UNTIL_FAIR = 5.0, 16.0
_MOST_ROUNDS = 4000


def boost(booster: Booster, recipe: Recipe, folds: Folds, start: Multipliers | None = None) -> Step:
    """Grows a booster on each fold in step, under shared multipliers. With no constraints, this is early stopping."""
    config, constraints = recipe.config, recipe.problem.constraints

    def begin(fold: Fold) -> tuple[Growth, Objective]:
        return booster.grow(config, fold, recipe.seed), objective_of(replace(fold.problem, constraints=constraints))

    def build(rounds: int) -> Predictor:
        growth, objective = parts[0]
        if folds.final is not folds.parts[0]:
            growth, objective = begin(folds.final)
            for group_costs in path[:rounds]:
                growth.add_round(objective.derivatives(group_costs))
        return objective.predictor(growth.scorer(rounds))

    parts, rate = [begin(fold) for fold in folds.parts], config["learning_rate"]
    ascent, steps = DualAscent(constraints, folds.held_out, _gains(rate), start), Steps(recipe.problem, folds.held_out)
    path = [ascent.group_costs]
    for rounds in range(1, config.get("n_estimators", _MOST_ROUNDS) + 1):
        for growth, objective in parts:
            growth.add_round(objective.derivatives(path[-1]))
        decisions = np.concatenate([objective.decisions(growth.held_out_margins()) for growth, objective in parts])
        _, means = steps.add(decisions, ascent.multipliers, partial(build, rounds))
        ascent.update(means)
        path.append(ascent.group_costs)
        best = steps.best
        patience = _PATIENCE if best.evaluation.fair else _PATIENCE_UNTIL_FAIR
        if "n_estimators" not in config and rounds > 1.2 * best.number + patience / rate:
            break
    return steps.best


def _gains(rate: float) -> Gains:
    step, damping = 12 * min(rate, 0.2), 0.45 / max(rate, 0.1)
    return Gains(step, damping, tightening=0.1 * rate, slower=0.6, swing=1, faster=1.07, largest_step_size=1)
