"""Each loss as one term per row, whose mean is the loss. That gives every loss a paired standard error."""

from dataclasses import dataclass, replace

import numpy as np

from .samples import Sample, Target, mean_and_error

RARE_LABEL_SHARE = 0.15


@dataclass(frozen=True)
class Loss:
    name: str
    target: Target

    def __call__(self, sample: Sample, decisions: np.ndarray) -> float:
        """On the rows that have an outcome, as are all its figures."""
        return sample.outcomes.mean(self.terms(sample.outcomes, decisions[sample.known]))

    def errors(self, y: np.ndarray, decisions: np.ndarray) -> np.ndarray:
        """Each row's own miss, unweighted: what BoundedGroupLoss averages."""
        if self.target.classes:
            return (y != decisions).astype(np.float64)
        return np.abs(y - decisions) if self.name == "MAE" else (y - decisions) ** 2

    def terms(self, sample: Sample, decisions: np.ndarray) -> np.ndarray:
        if self.name != "OneMinusF1":
            return self.label_weights(sample) * self.errors(sample.y, decisions)
        scored = range(self.target.classes) if self.target.positive is None else [self.target.positive]
        return 1 - np.mean([_f1_terms(sample, sample.y == label, decisions == label) for label in scored], axis=0)

    def label_weights(self, sample: Sample) -> np.ndarray:
        """For each row, with mean 1: what makes a learner aim at this loss."""
        weights, known = np.ones(len(sample)), sample.outcomes
        if self.name in ("BalancedError", "OneMinusF1"):
            totals = np.bincount(known.y, known.weights, self.target.classes)
            # F1's best cut-off lies between those of plain and balanced error.
            weights = np.where(totals, totals, totals.sum())[sample.y] ** (
                -1.0 if self.name == "BalancedError" else -0.5
            )
            weights /= known.mean(weights[sample.known])
        if len(known) < len(sample):  # stand-ins together never outweigh the real outcomes
            weights *= np.where(np.asarray(sample.has_outcome), 1, min(len(known) / (len(sample) - len(known)), 1))
            weights /= sample.mean(weights)
        return weights

    def weights(self, sample: Sample) -> np.ndarray:
        """What a learner is given: the labels' weights times the rows' own."""
        return sample.weighted(self.label_weights(sample))

    def best_constant(self, sample: Sample) -> np.ndarray:
        """The decisions of the best model that gives all these rows one answer."""
        y, weights = sample.outcomes.y, sample.outcomes.weights
        if self.name == "MAE":
            median = np.median(y) if weights is None else np.quantile(y, 0.5, weights=weights, method="inverted_cdf")
            return np.full(len(sample), median)
        if not self.target.classes:
            return np.full(len(sample), sample.outcomes.mean(y))
        return min(
            (np.full(len(sample), label) for label in range(self.target.classes)), key=lambda same: self(sample, same)
        )

    def of_the_best_constant(self, sample: Sample) -> float:
        return self(sample, self.best_constant(sample))

    def is_useful(self, sample: Sample, decisions: np.ndarray) -> bool:
        """Whether the decisions beat the best constant by two paired standard errors.

        Among several classes, a model could do that and still give the constrained label to nobody, which has no gap.
        So "is it that label" must also be answered better than by chance.
        """
        constrained = {self.target.positive, self.target.favorable} - {None} if self.target.classes > 2 else set()
        against_the_rest = Loss("BalancedError", Target([False, True], positive=1))
        return self._beats_constant(sample, decisions) and all(
            against_the_rest._beats_constant(replace(sample, y=(sample.y == label) * 1), (decisions == label) * 1)
            for label in constrained
        )

    def _beats_constant(self, sample: Sample, decisions: np.ndarray) -> bool:
        return self.clearly_beats(sample, decisions, self.best_constant(sample))

    def clearly_beats(self, sample: Sample, decisions: np.ndarray, rivals: np.ndarray) -> bool:
        """By two paired standard errors."""
        theirs, ours = (self.terms(sample.outcomes, each[sample.known]) for each in (rivals, decisions))
        gain, error = mean_and_error(theirs - ours, sample.outcomes)
        return gain > 2 * error


def automatic_loss(target: Target, everyone: Sample, rows: np.ndarray) -> str:
    if not target.classes:
        return "MSE"
    totals = np.bincount(everyone.y[rows], None if everyone.weights is None else everyone.weights[rows], target.classes)
    return "BalancedError" if totals.min() < RARE_LABEL_SHARE * totals.sum() else "Error"


def _f1_terms(sample: Sample, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """F1 plus each row's influence on it (the delta method), which averages zero."""
    hits, mentions = 2.0 * (actual & predicted), actual.astype(np.float64) + predicted
    if not mentions.any():
        return np.zeros(len(actual))
    f1 = sample.mean(hits) / sample.mean(mentions)
    return f1 + (hits - f1 * mentions) / sample.mean(mentions)
