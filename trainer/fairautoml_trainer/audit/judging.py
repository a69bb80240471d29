"""The one judge: from any model's decisions on some people to its verdict. It reads no file and keeps no state."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairautoml_api.errors import JobError
from fairautoml_api.spec.fairness import RATE_METRICS
from fairautoml_api.status import Reason

from ..fairness.constraint import Constraint, Policy, comparison_count
from ..fairness.estimates import Estimates
from ..fairness.limits import MinRatio
from ..samples import Sample, Target
from ..serving.grammar import casefold, numbers, spell, spellings
from ..wording import listing
from .evidence import Audit
from .groups import caveats, coverage, group_results, uneven_outcomes

_SAME_AS = {"0": "false", "1": "true", "false": "0", "true": "1"}


@dataclass(frozen=True)
class Observations:
    sample: Sample
    """The groups, and any outcomes, weights and people."""
    decisions: np.ndarray
    reads_attributes: bool = False
    design_effect: float = 1.0
    """The limits' intervals are those of this many times fewer rows."""

    def estimates(self, constraint: Constraint) -> list[Estimates]:
        return [each.on_more_rows(1 / self.design_effect) for each in constraint.estimates(self.sample, self.decisions)]


class UnreadableAnswers(JobError):
    def __init__(self, cause: str) -> None:
        """The cause must quote no answer."""
        super().__init__(Reason.INVALID_MODEL, f"The model cannot be audited: {cause}.")


def one_each(answers: Any, rows: int) -> pd.Series:
    table = pd.DataFrame(answers)
    if table.shape != (rows, 1):
        raise UnreadableAnswers(f"it gave {len(table):,} by {table.shape[1]} answers for {rows:,} rows, not one each")
    return table.iloc[:, 0]


def decisions_of(answers: Any, target: Target, rows: int) -> np.ndarray:
    """Class codes, or numbers. Under two labels of other names, 1 and true stand for the positive one."""
    column = one_each(answers, rows)
    if not target.classes:
        values = numbers(column)
        if values is None or not np.isfinite(values).all():
            raise UnreadableAnswers("some of its answers are not numbers")
        return values
    codes, distinct = spellings(column)
    distinct, labels = list(map(casefold, distinct)), [casefold(spell(label)) for label in target.labels]
    stand_ins = [["0", "1"], ["false", "true"]] if target.classes == 2 else []
    if set(labels) <= _SAME_AS.keys():
        stand_ins = [[_SAME_AS[label] for label in labels]]
    elif {"0", "1"} & set(labels):  # with labels 1 and 2, a 1 could mean either
        stand_ins = []
    for names in (labels, *stand_ins):
        if (decisions := pd.Index(names).get_indexer(distinct)[codes]).min() >= 0:
            return decisions
    raise UnreadableAnswers("some of its answers are not labels of the target, as scores would not be")


def judge(observations: Observations, policy: Policy) -> Audit:
    """Measures the loss and each constraint. `Limit.verdict` gives each its verdict; the worst is the model's."""
    sample, decisions, loss, constraints = observations.sample, observations.decisions, policy.loss, policy.constraints
    results = [c.judge(observations.estimates(c), comparison_count(constraints)) for c in constraints]
    for result, constraint in zip(results, constraints, strict=True):
        result.coverage = (
            coverage(constraint, sample) if any(c.needs_outcomes for c in constraint.comparisons) else None
        )
    has_outcomes = len(sample.outcomes) > 0
    return Audit(
        loss=loss(sample, decisions) if has_outcomes else None,
        constant_loss=loss.of_the_best_constant(sample) if has_outcomes else None,
        constraints=results,
        groups=[result for constraint in constraints for result in group_results(constraint, sample, decisions)],
        notes=[
            *(note for constraint in constraints for note in caveats(constraint, sample, decisions)),
            *dict.fromkeys(note for constraint in constraints for note in uneven_outcomes(constraint, sample)),
            *_favorable_label_notes(policy),
        ],
        reads_attributes=observations.reads_attributes,
    )


def _favorable_label_notes(policy: Policy) -> list[str]:
    """Among several classes, equal rates of one label say nothing of another's."""
    target = policy.loss.target
    if target.classes <= 2 or target.positive is None or target.favorable in (None, target.positive):
        return []
    positive, favorable = (listing([target.labels[code or 0]]) for code in (target.positive, target.favorable))
    return [
        f"{constraint.name} limits the label {positive}, and not the favourable {favorable}."
        for constraint in policy.constraints
        if constraint.metric in RATE_METRICS
        and not (constraint.metric == "DemographicParity" and isinstance(constraint.limit, MinRatio))
    ]
