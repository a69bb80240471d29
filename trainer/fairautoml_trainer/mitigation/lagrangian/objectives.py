"""The Lagrangian at given group costs, as a weighted loss that any learner can fit."""

from dataclasses import replace

import numpy as np

from ...learners.base import Derivatives, Recipe
from ...problem import Problem
from ...samples import Predictions, Sample
from ...serving.boosters import Logistic
from ...serving.predictors import Classifier, Predictor, Regressor, Scorer, probabilities
from .dual_ascent import GroupCosts

# When a cost turns a sure row's label round, a Newton step without this would be enormous.
_LEAST_CURVATURE = 0.015


class _Lagrangian:
    """Rows of one class and the same groups have the same costs, so the work is done once for each such kind."""

    def __init__(self, problem: Problem) -> None:
        self.problem, train = problem, problem.train
        self.kinds = train.y if problem.target.classes else np.zeros(len(train), dtype=np.int64)
        for codes in (*train.groups, *([] if train.has_outcome is None else [train.has_outcome])):
            _, first_rows, self.kinds = np.unique(
                self.kinds * (int(codes.max()) + 1) + codes, return_index=True, return_inverse=True
            )
        self.examples = train.take(first_rows)
        self.loss_weights = problem.loss.label_weights(train)[first_rows]
        if not problem.constraints and train.has_outcome is not None:  # a plain model has no use for imputed outcomes
            self.loss_weights *= train.has_outcome[first_rows] / train.mean(
                problem.loss.label_weights(train) * train.has_outcome
            )
        self.comparisons = [(c, comparison) for c in problem.constraints for comparison in c.comparisons]
        self._cells = [np.minimum(c.cells(self.examples, each), c.constrained) for c, each in self.comparisons]

    def by_row(self, by_kind: np.ndarray) -> np.ndarray:
        """Times each row's own weight."""
        values, weights = by_kind.take(self.kinds, axis=0), self.problem.train.weights
        return values if weights is None else (values.T * weights.astype(values.dtype)).T

    def by_kind(self, group_costs: GroupCosts) -> list[np.ndarray]:
        return [np.append(own, 0)[cells] for own, cells in zip(group_costs, self._cells, strict=True)]


class Classification(_Lagrangian):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        examples, classes = self.examples, np.arange(problem.target.classes)
        self._error_costs = self.loss_weights[:, None] * (examples.y[:, None] != classes)
        if problem.rule and problem.constraints:
            # The cheapest way to a limit is to change the decisions that are closest calls at the user's cut-off.
            costs = np.array([problem.rule.threshold, 1 - problem.rule.threshold])
            self._error_costs *= costs[examples.y, None] / problem.train.mean(costs[problem.train.y])
        self._values = [
            np.column_stack([comparison.values(examples, np.full(len(examples), code)) for code in classes])
            for _, comparison in self.comparisons
        ]

    def _savings(self, group_costs: GroupCosts) -> np.ndarray:
        """For each kind and class, what deciding that class saves against the costliest one."""
        penalties = np.zeros_like(self._error_costs)
        for group_cost, values in zip(self.by_kind(group_costs), self._values, strict=True):
            penalties += group_cost[:, None] * values
        costs = self._error_costs + penalties
        return costs.max(axis=1, keepdims=True) - costs

    def refit(self, recipe: Recipe, group_costs: GroupCosts) -> Predictor:
        return recipe.fit_to_savings(self.by_row(self._savings(group_costs)))

    def derivatives(self, group_costs: GroupCosts) -> Derivatives:
        """Of the cross-entropy in which a row stands once for each class, weighted by that class's saving."""
        savings = self._savings(group_costs).astype(np.float32)
        binary = savings.shape[1] == 2
        weights = self.by_row(savings.sum(axis=1, keepdims=not binary))
        wanted = self.by_row(savings[:, 1] if binary else savings)

        def at(raw_scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            chances = probabilities(raw_scores.astype(np.float32, copy=False))
            return weights * chances - wanted, weights * (chances * (1 - chances) + _LEAST_CURVATURE)

        return at

    def predictions(self, raw_scores: np.ndarray) -> Predictions:
        if rule := self.problem.rule:
            return rule.apply(self.problem.train, raw_scores.astype(np.float64))
        return Predictions(raw_scores.argmax(axis=1) if raw_scores.ndim == 2 else (raw_scores > 0).astype(np.int64))

    def predictor(self, raw_scores: Scorer) -> Predictor:
        return Classifier(Logistic(raw_scores))


class Regression(_Lagrangian):
    def __init__(self, problem: Problem, scaled_by: Sample) -> None:
        super().__init__(problem)
        self._center, self._scale = float(problem.loss.best_constant(scaled_by)[0]), float(scaled_by.y.std()) or 1.0
        self._wanted = ((problem.train.y - self._center) / self._scale).astype(np.float32)

    def _weights(self, group_costs: GroupCosts) -> np.ndarray:
        return self.by_row(sum(self.by_kind(group_costs), self.loss_weights).astype(np.float32))

    def refit(self, recipe: Recipe, group_costs: GroupCosts) -> Predictor:
        return recipe.fit(self.problem.train.x, self.problem.train.y, self._weights(group_costs).astype(np.float64))

    def derivatives(self, group_costs: GroupCosts) -> Derivatives:
        def at(raw_scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            misses, weights = raw_scores.astype(np.float32, copy=False) - self._wanted, self._weights(group_costs)
            if self.problem.loss.is_absolute:  # as reweighted squares, since it has no curvature of its own
                sizes = np.abs(misses)
                weights /= np.maximum(sizes, 0.2 * sizes.mean() + 1e-9)
            weights /= weights.mean()
            return weights * misses, weights

        return at

    def predictions(self, raw_scores: np.ndarray) -> Predictions:
        return Predictions(self._center + self._scale * raw_scores.astype(np.float64))

    def predictor(self, raw_scores: Scorer) -> Predictor:
        return Regressor(raw_scores, self._center, self._scale)


Objective = Classification | Regression


def objective_of(problem: Problem, rows: Sample) -> Objective:
    """For some of the problem's rows. Raw scores mean the same in all its objectives."""
    own = replace(problem, train=rows)
    return Classification(own) if problem.target.classes else Regression(own, problem.train)
