"""A cut-off for each group (Hardt, Price and Srebro 2016), found by fairlearn's ThresholdOptimizer."""

from typing import Any, Self

import numpy as np
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.base import BaseEstimator

from ..learners.base import Recipe
from ..serving.by_group import GroupCutoffs

_CONSTRAINTS = {
    "DemographicParity": "demographic_parity",
    "EqualizedOdds": "equalized_odds",
    "EqualOpportunity": "true_positive_rate_parity",
    "FalsePositiveRateParity": "false_positive_rate_parity",
}
_PLAIN_RULE = [(0.5, 1.0), (0.5, 0.0), (0.5, 0.0), (0.5, 0.0)]


class _GivenScores(BaseEstimator):
    """The optimiser wants an estimator, but needs only its scores, which we pass in place of features."""

    def fit(self, *_: Any) -> Self:
        self.fitted_ = True
        return self

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0]


def group_thresholds(recipe: Recipe) -> GroupCutoffs:
    problem, train = recipe.problem, recipe.problem.train
    (constraint,) = problem.constraints
    # Cut-offs set on rows that the model was fitted to would not hold on new ones.
    held_out = a_quarter_of_each(2 * train.groups[0] + train.y) & (train.groups[0] < constraint.constrained)
    fitting, tuning = train.take(~held_out), train.take(held_out).evenly_weighted()
    scorer = recipe.fit_scorer(fitting.x, fitting.y, problem.loss.weights(fitting))
    optimizer = ThresholdOptimizer(
        estimator=_GivenScores(),
        predict_method="predict",
        constraints=_CONSTRAINTS[constraint.metric],
        objective="balanced_accuracy_score" if problem.loss.label_balance else "accuracy_score",
        # For equalized odds fairlearn offers only exact equality.
        tol=None if constraint.metric == "EqualizedOdds" else constraint.target_bound.bound,
    )
    optimizer.fit(scorer.score(tuning.x).astype(np.float64)[:, None], tuning.y, sensitive_features=tuning.groups[0])
    found = optimizer.interpolated_thresholder_.interpolation_dict
    rules = np.array([*(_rule(found[group]) for group in range(constraint.constrained)), _PLAIN_RULE])
    return GroupCutoffs(scorer, cutoffs=rules[:, :, 0], chances=rules[:, :, 1])


def a_quarter_of_each(strata: np.ndarray) -> np.ndarray:
    """The first quarter of each stratum. Rows are in the order of their hashes, so that is a random quarter."""
    chosen = np.zeros(len(strata), dtype=bool)
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        chosen[rows[: 1 + len(rows) // 4]] = True
    return chosen


def _rule(found: Any) -> list[tuple[float, float]]:
    """Cut-offs with their chances. For equalized odds, fairlearn sometimes ignores the score and tosses a coin."""
    ignored, yes = found.get("p_ignore", 0.0), found.get("prediction_constant", 0.0)
    return [
        (found.operation0.threshold, (1 - ignored) * found.p0),
        (found.operation1.threshold, (1 - ignored) * found.p1),
        (-np.inf, ignored * yes),
        (np.inf, ignored * (1 - yes)),
    ]
