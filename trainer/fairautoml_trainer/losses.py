"""Each loss as one term per row, whose mean is the loss. That gives every loss a paired standard error."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from .samples import Predictions, Sample, Target, mean_and_error

RARE_LABEL_SHARE = 0.15


@dataclass(frozen=True)
class Loss:
    """What the search minimises, on the rows that have an outcome. A subclass has the name that the spec uses."""

    target: Target
    description: ClassVar[str]
    is_for_regression: ClassVar[bool] = False
    is_absolute: ClassVar[bool] = False
    label_balance: ClassVar[float] = 0.0
    """A label's weight is its frequency to the power of minus this."""

    @property
    def name(self) -> str:
        return type(self).__name__

    def __call__(self, sample: Sample, decisions: np.ndarray) -> float:
        return sample.outcomes.mean(self.terms(sample.outcomes, decisions[sample.known]))

    def of(self, sample: Sample, predictions: Predictions) -> float:
        return self(sample, self.reads(predictions))

    def reads(self, predictions: Predictions) -> np.ndarray:
        """Returns what its terms are of."""
        return predictions.decisions

    def errors(self, y: np.ndarray, decisions: np.ndarray) -> np.ndarray:
        """Returns each row's own miss, unweighted: what BoundedGroupLoss averages."""
        return (y != decisions).astype(np.float64)

    def terms(self, sample: Sample, decisions: np.ndarray) -> np.ndarray:
        return self.label_weights(sample) * self.errors(sample.y, decisions)

    def label_weights(self, sample: Sample) -> np.ndarray:
        """Returns the weights, with mean 1, under which a learner minimises this loss."""
        weights, known = np.ones(len(sample)), sample.outcomes
        if self.label_balance:
            totals = np.bincount(known.y, known.weights, self.target.classes)
            weights = np.where(totals, totals, totals.sum())[sample.y] ** -self.label_balance
            weights /= known.mean(weights[sample.known])
        if len(known) < len(sample):  # imputed outcomes together never outweigh the real ones
            weights *= np.where(np.asarray(sample.has_outcome), 1, min(len(known) / (len(sample) - len(known)), 1))
            weights /= sample.mean(weights)
        return weights

    def weights(self, sample: Sample) -> np.ndarray:
        """Returns what a learner is given: the labels' weights times the rows' own."""
        return sample.weighted(self.label_weights(sample))

    def best_constant(self, sample: Sample) -> np.ndarray:
        """Returns the decisions of the best model that gives all these rows one answer."""
        constants = (np.full(len(sample), label) for label in range(self.target.classes))
        return min(constants, key=lambda same: self(sample, same))

    def of_the_best_constant(self, sample: Sample) -> float:
        return self(sample, self.best_constant(sample))

    def is_useful(self, sample: Sample, decisions: np.ndarray) -> bool:
        """Tells whether the decisions clearly beat the best constant.

        Among several classes, a model could do that and still give the constrained label to nobody, which has no gap.
        So "is it that label" must also be answered better than by chance.
        """
        constrained = {self.target.positive, self.target.favorable} - {None} if self.target.classes > 2 else set()
        against_the_rest = BalancedError(Target([False, True], positive=1))
        return self.clearly_beats(sample, decisions, self.best_constant(sample)) and all(
            against_the_rest.is_useful(replace(sample, y=(sample.y == label) * 1), (decisions == label) * 1)
            for label in constrained
        )

    def clearly_beats(self, sample: Sample, decisions: np.ndarray, rivals: np.ndarray) -> bool:
        """Tells whether the decisions have less loss than the rivals, by two paired standard errors."""
        theirs, ours = (self.terms(sample.outcomes, each[sample.known]) for each in (rivals, decisions))
        gain, error = mean_and_error(theirs - ours, sample.outcomes)
        return gain > 2 * error


class Error(Loss):
    description = "error rate"


class BalancedError(Loss):
    description, label_balance = "balanced error rate", 1.0


class OneMinusF1(Loss):
    description, label_balance = "loss (1 - F1)", 0.5  # its best cut-off lies between those of the other two

    def terms(self, sample: Sample, decisions: np.ndarray) -> np.ndarray:
        scored = range(self.target.classes) if self.target.positive is None else [self.target.positive]
        return 1 - np.mean([_f1_terms(sample, sample.y == label, decisions == label) for label in scored], axis=0)


class ProbabilityLoss(Loss):
    def reads(self, predictions: Predictions) -> np.ndarray:
        assert predictions.probabilities is not None
        return predictions.probabilities

    def best_constant(self, sample: Sample) -> np.ndarray:
        return np.full(len(sample), sample.outcomes.mean(sample.outcomes.y))


class LogLoss(ProbabilityLoss):
    description = "log loss"

    def terms(self, sample: Sample, chances: np.ndarray) -> np.ndarray:
        return -np.log(np.maximum(np.where(sample.y, chances, 1 - chances), np.finfo(float).eps))


class OneMinusAUC(ProbabilityLoss):
    description = "loss (1 - AUC)"

    def terms(self, sample: Sample, chances: np.ndarray) -> np.ndarray:
        """The loss plus each row's influence on it: DeLong's share of the other label's rows that it is behind."""
        if not 0 < (positives := sample.mean(sample.y)) < 1:
            return np.full(len(sample), 0.5)
        ranks = np.unique(chances, return_inverse=True)[1]
        shares = np.array([np.bincount(ranks, sample.weighted(sample.y == label)) for label in (0, 1)])
        shares = shares / shares.sum(axis=1, keepdims=True)
        below = shares.cumsum(axis=1) - shares / 2
        misplaced, loss = np.where(sample.y, 1 - below[0, ranks], below[1, ranks]), shares[0] @ below[1]
        return loss + (misplaced - loss) / np.where(sample.y, positives, 1 - positives)


class MSE(Loss):
    description, is_for_regression = "mean squared error", True

    def errors(self, y: np.ndarray, decisions: np.ndarray) -> np.ndarray:
        return (y - decisions) ** 2

    def best_constant(self, sample: Sample) -> np.ndarray:
        return np.full(len(sample), sample.outcomes.mean(sample.outcomes.y))


class MAE(Loss):
    description, is_for_regression, is_absolute = "mean absolute error", True, True

    def errors(self, y: np.ndarray, decisions: np.ndarray) -> np.ndarray:
        return np.abs(y - decisions)

    def best_constant(self, sample: Sample) -> np.ndarray:
        y, weights = sample.outcomes.y, sample.outcomes.weights
        median = np.median(y) if weights is None else np.quantile(y, 0.5, weights=weights, method="inverted_cdf")
        return np.full(len(sample), median)


LOSSES = {loss.__name__: loss for loss in (Error, BalancedError, OneMinusF1, LogLoss, OneMinusAUC, MSE, MAE)}


def automatic_loss(target: Target, everyone: Sample, rows: np.ndarray, last: str | None) -> Loss:
    """Chooses the loss for `loss: Auto` without a decision: the last, if that suits, or else by the labels' shares."""
    kept = LOSSES.get(last or "")
    if kept and kept.is_for_regression == (not target.classes) and not issubclass(kept, ProbabilityLoss):
        return kept(target)
    if not target.classes:
        return MSE(target)
    totals = np.bincount(everyone.y[rows], None if everyone.weights is None else everyone.weights[rows], target.classes)
    return (BalancedError if totals.min() < RARE_LABEL_SHARE * totals.sum() else Error)(target)


def _f1_terms(sample: Sample, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """F1 plus each row's influence on it (the delta method), which averages zero."""
    hits, mentions = 2.0 * (actual & predicted), actual.astype(np.float64) + predicted
    if not mentions.any():
        return np.zeros(len(actual))
    f1 = sample.mean(hits) / sample.mean(mentions)
    return f1 + (hits - f1 * mentions) / sample.mean(mentions)
