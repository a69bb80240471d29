"""Gives a booster the mean outcome of each category, where a column has too many for its splits to sort out.

A training row gets the means of the other folds' rows, as its own outcome would make the column look better than it is.
"""

from dataclasses import replace

import numpy as np

from ..samples import Sample
from ..serving.target_statistics import TargetStatistics
from .folds import Fold, fold_of_each

_MANY_CATEGORIES = 30
# A category's mean is drawn towards everyone's, as if it had this many more rows that are just average.
_PRIOR_ROWS = 10


def with_target_statistics(fold: Fold) -> tuple[Fold, TargetStatistics | None]:
    """Returns the fold with the means as further columns, and what adds those to any other rows."""
    problem, train, classes = fold.problem, fold.problem.train, fold.problem.target.classes
    if not (columns := [place for place, count in enumerate(problem.categories) if count > _MANY_CATEGORIES]):
        return fold, None
    if __name__ not in fold.matrices:
        outcomes = np.eye(classes)[train.y][:, classes == 2 :] if classes else train.y[:, None]
        weights = train.weighted(np.ones(len(train)) if train.has_outcome is None else train.has_outcome * 1.0)
        deviations = outcomes - np.average(outcomes, axis=0, weights=weights)

        def of(rows: np.ndarray) -> TargetStatistics:
            own = (_means(train, place, problem.categories[place], deviations, weights * rows) for place in columns)
            return TargetStatistics(columns, list(own))

        whole, places = of(np.ones(len(train))), fold_of_each(train, classes)
        x = whole.extend(train.x)
        for place in np.unique(places):
            x[places == place] = of(places != place).extend(train.x[places == place])
        categories = problem.categories + [0] * (x.shape[1] - len(problem.categories))
        held_out = replace(fold.held_out, x=whole.extend(fold.held_out.x))
        fold.matrices[__name__] = (
            Fold(replace(problem, train=replace(train, x=x), categories=categories), held_out),
            whole,
        )
    extended, statistics = fold.matrices[__name__]
    return replace(extended, problem=replace(extended.problem, directions=problem.directions)), statistics


def _means(train: Sample, column: int, count: int, deviations: np.ndarray, weights: np.ndarray) -> np.ndarray:
    codes = np.nan_to_num(train.x[:, column], nan=count).astype(np.intp)
    sums = np.column_stack([np.bincount(codes, weights * each, count + 1) for each in deviations.T])
    prior = _PRIOR_ROWS * (1 if train.weights is None else train.weights.mean())
    return (sums / (np.bincount(codes, weights, count + 1) + prior)[:, None]).astype(np.float32)
