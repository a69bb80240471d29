"""A metric is a list of comparisons. Each names some rows, and a value whose mean is compared across groups."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from fairautoml_api.spec import ConstraintSpec, fairness

from ..extensions import Catalogue
from ..losses import Loss
from ..samples import Sample, Target


@dataclass(frozen=True)
class Comparison:
    name: str
    values: Callable[[Sample, np.ndarray], np.ndarray]
    """One number per row, from the rows and the decisions. Workers unpickle it, so it cannot be a lambda."""
    among: Callable[[np.ndarray], np.ndarray] | None = None
    """Which rows count, from their true labels; all by default."""
    is_rate: bool = True
    """Whether the values are all 0 or 1."""
    needs_outcomes: bool = True
    """If not, it counts the applicants who have none too."""


Metric = Callable[[ConstraintSpec, Loss], list[Comparison]]

METRICS = Catalogue("metrics", __name__.rpartition(".")[0], fairness.METRICS, shared_file="metrics")


def demographic_parity(spec: ConstraintSpec, loss: Loss) -> list[Comparison]:
    target = loss.target
    on_favorable = spec.min_ratio is not None and target.favorable is not None
    decisions = _decisions(target, target.favorable if on_favorable else target.positive)
    return [
        Comparison(f"selection rate of {name}", partial(_is_decided, code), needs_outcomes=False)
        for code, name in decisions
    ]


def equal_opportunity(_spec: ConstraintSpec, loss: Loss) -> list[Comparison]:
    return [
        Comparison(f"true positive rate of {name}", partial(_is_decided, code), partial(np.equal, code))
        for code, name in _decisions(loss.target, loss.target.positive)
    ]


def false_positive_rate_parity(_spec: ConstraintSpec, loss: Loss) -> list[Comparison]:
    return [
        Comparison(f"false positive rate of {name}", partial(_is_decided, code), partial(np.not_equal, code))
        for code, name in _decisions(loss.target, loss.target.positive)
    ]


def equalized_odds(spec: ConstraintSpec, loss: Loss) -> list[Comparison]:
    return equal_opportunity(spec, loss) + false_positive_rate_parity(spec, loss)


def bounded_group_loss(_spec: ConstraintSpec, loss: Loss) -> list[Comparison]:
    is_rate = bool(loss.target.classes)
    return [Comparison("error rate" if is_rate else loss.name, partial(_errors, loss), is_rate=is_rate)]


def _decisions(target: Target, chosen: int | None) -> list[tuple[int, object]]:
    return [(code, label) for code, label in enumerate(target.labels) if chosen in (None, code)]


def _is_decided(code: int, _sample: Sample, decisions: np.ndarray) -> np.ndarray:
    return (decisions == code).astype(np.float64)


def _errors(loss: Loss, sample: Sample, decisions: np.ndarray) -> np.ndarray:
    return loss.errors(sample.y, decisions)
