"""Each loss as one term per row, whose mean is the loss. That gives every loss a paired standard error."""

from dataclasses import dataclass, replace

import numpy as np

from .samples import Sample, Target, mean_and_error

RARE_LABEL_SHARE = 0.15


@dataclass(frozen=True)
class Loss:
    name: str
    target: Target

    def __call__(self, y: np.ndarray, decisions: np.ndarray) -> float:
        return float(self.terms(y, decisions).mean())

    def errors(self, y: np.ndarray, decisions: np.ndarray) -> np.ndarray:
        """Each row's own miss, unweighted: what BoundedGroupLoss averages."""
        if self.target.classes:
            return (y != decisions).astype(np.float64)
        return np.abs(y - decisions) if self.name == "MAE" else (y - decisions) ** 2

    def terms(self, y: np.ndarray, decisions: np.ndarray) -> np.ndarray:
        if self.name != "OneMinusF1":
            return self.weights(y) * self.errors(y, decisions)
        scored = range(self.target.classes) if self.target.positive is None else [self.target.positive]
        return 1 - np.mean([_f1_terms(y == label, decisions == label) for label in scored], axis=0)

    def weights(self, y: np.ndarray) -> np.ndarray:
        """Row weights, with mean 1, that make a learner aim at this loss."""
        if self.name not in ("BalancedError", "OneMinusF1"):
            return np.ones(len(y))
        # F1's best cut-off lies between those of plain and balanced error.
        weights = np.bincount(y)[y] ** (-1.0 if self.name == "BalancedError" else -0.5)
        return weights / weights.mean()

    def best_constant(self, y: np.ndarray) -> np.ndarray:
        """The decisions of the best model that gives all these rows one answer."""
        if not self.target.classes:
            return np.full(len(y), np.median(y) if self.name == "MAE" else y.mean())
        return min((np.full(len(y), label) for label in range(self.target.classes)), key=lambda same: self(y, same))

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
        return self.clearly_beats(sample, decisions, self.best_constant(sample.y))

    def clearly_beats(self, sample: Sample, decisions: np.ndarray, rivals: np.ndarray) -> bool:
        """By two paired standard errors."""
        gain, error = mean_and_error(self.terms(sample.y, rivals) - self.terms(sample.y, decisions), sample.people)
        return gain > 2 * error


def automatic_loss(target: Target, y: np.ndarray) -> str:
    if not target.classes:
        return "MSE"
    return "BalancedError" if np.bincount(y, minlength=target.classes).min() < RARE_LABEL_SHARE * len(y) else "Error"


def _f1_terms(actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """F1 plus each row's influence on it (the delta method), which averages zero."""
    hits, mentions = 2.0 * (actual & predicted), actual.astype(np.float64) + predicted
    if not mentions.any():
        return np.zeros(len(actual))
    f1 = hits.sum() / mentions.sum()
    return f1 + (hits - f1 * mentions) / mentions.mean()
