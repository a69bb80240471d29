"""`margin: Auto`: how far inside each limit to set the target bound, and on which rows to measure that."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from fairautoml_api.spec import JobSpec

from ...fairness.constraint import Constraint, Margin, comparison_count
from ...fairness.estimates import Estimates
from ...fairness.limits import MaxLoss
from ...mitigation import abilities_of
from ...problem import Problem

_CHANCE_OF_A_MISS = 0.05
# The shares of held-out samples in which a model with no gap would meet the least target bound, and be tolerated.
_LOOKS_LIKE_NO_GAP, _CONSISTENT_WITH_NO_GAP = 0.55, 0.95
# A limit of this many standard errors leaves nothing for more held-out rows to gain.
_WELL_MEASURED = 10.0
_ENOUGH_OF_A_GROUP = 100
_ENOUGH_TO_RANK_LOSSES = 100_000
_MOST_ROWS_TO_CROSS_VALIDATE = 50_000
# A trial takes about a microsecond for each row, class and feature, and 30 features' worth on top. The budget should
# hold 8 trials. A timed pilot would be more exact, but the same job must always get the same folds.
_WORK_PER_SECOND_OF_BUDGET = 1e6 / 8
_LEAST_SHARE_OF_LIMIT = 0.25


def with_margins(problem: Problem, expected: list[list[Estimates]], spec: JobSpec, scale: float) -> Problem:
    """`expected` is what an audit of `scale` times the validation rows would expect, for each comparison."""
    audit_rows = len(problem.validation) * scale
    audit_errors = [[c.limit.errors_by_pair(each) for each in expected[c.index]] for c in problem.constraints]
    coarsest = max(errors.max() / c.limit.slack for c in problem.constraints for errors in audit_errors[c.index])
    smallest_group = min(each.sizes.min() for constraint in expected for each in constraint)
    rows_needed = math.ceil(audit_rows * max((_WELL_MEASURED * coarsest) ** 2, _ENOUGH_OF_A_GROUP / smallest_group))
    problem = _held_out_as_needed(problem, rows_needed, spec)
    held_out_rows = len(problem.validation) + problem.cross_validated * len(problem.train)
    held_out_noise, comparisons = math.sqrt(audit_rows / held_out_rows), comparison_count(problem.constraints)
    constraints = [_with_margin(c, audit_errors[c.index], held_out_noise, comparisons) for c in problem.constraints]
    return replace(problem, constraints=constraints)


def _held_out_as_needed(problem: Problem, rows_needed: int, spec: JobSpec) -> Problem:
    rows = len(problem.validation)
    if rows > (enough := max(rows_needed, _ENOUGH_TO_RANK_LOSSES)):
        return replace(problem, validation=problem.validation.take(np.arange(enough)))
    all_rows, classes = len(problem.train) + rows, problem.target.classes
    work = all_rows * (len(problem.categories) + 30) * (classes if classes > 2 else 1)
    is_small = (
        all_rows <= _MOST_ROWS_TO_CROSS_VALIDATE and work <= _WORK_PER_SECOND_OF_BUDGET * spec.search.budget_seconds
    )
    # A method that takes tens of fits would spend the budget on one trial.
    is_cheap = abilities_of(spec.search.first_mitigation).solve is not None
    may_mix = not spec.data.validation_uri
    return replace(problem, cross_validated=is_small and is_cheap and may_mix and rows < rows_needed)


def _with_margin(
    constraint: Constraint, audit_errors: list[np.ndarray], held_out_noise: float, comparisons_in_job: int
) -> Constraint:
    limit, is_cap = constraint.limit, isinstance(constraint.limit, MaxLoss)
    # About this many pairs can be at their bound at once, and the audit fails if any one strays.
    at_risk = comparisons_in_job * (constraint.constrained - 1)
    distance, both_noises = special.ndtri(1 - _CHANCE_OF_A_MISS / at_risk), np.hypot(1, held_out_noise)
    least = _LEAST_SHARE_OF_LIMIT * limit.slack

    def by_chance(share: float) -> float:
        """The widest gap that noise alone makes among these groups, in standard errors of the audit."""
        return 0 if is_cap else held_out_noise * special.ndtri((1 + share ** (1 / (constraint.constrained - 1))) / 2)

    def margin(errors: np.ndarray) -> Margin:
        floor = np.maximum(least, by_chance(_LOOKS_LIKE_NO_GAP) * errors)
        return Margin(
            target=np.maximum(limit.slack - distance * both_noises * errors, floor),
            tolerated=np.maximum(limit.slack, by_chance(_CONSISTENT_WITH_NO_GAP) * errors),
            errors=np.maximum(both_noises * errors, 1e-6 * limit.slack),
        )

    margins = [margin(errors) for errors in audit_errors]
    tightest = limit.slack - distance * both_noises * max(errors.max() for errors in audit_errors)
    return replace(constraint, target_bound=limit.with_slack(max(float(tightest), least)), margins=margins)
