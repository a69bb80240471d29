"""fairlearn's GridSearch (Agarwal et al. 2018): one fit for each point of a grid of multipliers."""

import itertools
from collections.abc import Iterator

import numpy as np

from ..learners.base import Recipe
from ..problem import Problem
from ..serving.predictors import Predictor
from . import Abilities
from .inequalities import Inequalities

_LEAST_POINTS = 21
_HEAVIEST_GROUP_WEIGHT = 10.0


def _fits(problem: Problem) -> float:
    return max(_LEAST_POINTS, sum(2 * len(c.comparisons) * (c.constrained - 1) for c in problem.constraints))


@Abilities(fits=_fits, imports=("fairlearn.reductions",))
def grid_search(recipe: Recipe) -> Predictor:
    import pandas as pd
    from fairlearn.reductions import GridSearch

    from .reductions import Constraints, Oracle

    problem, system = recipe.problem, Inequalities(recipe.problem)
    constraints = Constraints(system)
    search = GridSearch(Oracle(recipe, constraints), constraints, grid=pd.DataFrame(_grid(system).T))
    search.fit(problem.train.x, problem.train.y)

    # fairlearn's own choice ignores the limit.
    def rank(predictor: Predictor) -> tuple[bool, float, float]:
        decisions = predictor.predict(problem.validation.rows)
        violation = max(problem.fair(problem.validation, decisions).violation, 0)
        useful = problem.loss.is_useful(problem.validation, decisions)
        return not useful, violation, problem.loss(problem.validation, decisions)

    return min((oracle.predictor for oracle in search.predictors_), key=rank)


def _grid(system: Inequalities) -> np.ndarray:
    """Evenly spaced mixtures of the axes, out to one whole axis. fairlearn's own grid steps over a small group."""
    axes = list(_axes(system))
    for radius in itertools.count(1):
        mixtures = itertools.combinations_with_replacement([(0.0, np.zeros(len(system.bounds))), *axes], radius)
        points = [sum(step for _, step in mixture) / radius for mixture in mixtures if _is_direct(mixture)]
        if len(points) >= _LEAST_POINTS:
            break
    return np.array(points)


def _axes(system: Inequalities) -> Iterator[tuple[float, np.ndarray]]:
    """Multipliers that push one group as hard as makes sense, each with a label that is negated for its opposite."""
    offset = 0
    for block in system.blocks:
        groups, shares = len(block.counts), block.counts / system.total_weight
        two_sided = len(block.matrix) > groups
        for row, group in zip(range(len(block.matrix)), itertools.cycle(range(groups))):
            if two_sided and group == block.base:
                continue
            step = np.zeros(len(system.bounds))
            # Scaled so that one decision in the group costs as much as one error.
            step[offset + row] = shares[group] / abs(block.matrix[row, group] * system.unit)
            label = (offset + group + 1) * (1 if row < groups else -1)
            yield label, step * (1 if two_sided else _HEAVIEST_GROUP_WEIGHT)
        offset += len(block.matrix)


def _is_direct(mixture: tuple[tuple[float, np.ndarray], ...]) -> bool:
    labels = {label for label, _ in mixture if label}
    return not any(-label in labels for label in labels)
