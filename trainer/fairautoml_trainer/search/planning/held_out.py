"""`margin: Auto`: on which rows trials are scored."""

import math
from dataclasses import replace

import numpy as np

from fairautoml_api.spec import JobSpec

from ...capacity import MOST_CELLS_IN_FOLDS
from ...mitigation import abilities_of
from ...problem import Problem

LARGE_TABLE_ROWS = 100_000
"""Enough to rank losses on, and too many to fit in every trial."""
# A limit of this many standard errors leaves nothing for more rows to gain.
_WELL_MEASURED = 10.0
# A trial takes about a microsecond for each row, class and feature, and 30 features' worth on top. The budget should
# hold several. A timed pilot would be more exact, but the same job must always get the same folds.
_WORK_PER_SECOND_OF_BUDGET, _WORK_PER_ROW = 200_000, 30


def rows_needed(problem: Problem, errors: list[list[np.ndarray]], audit_rows: float) -> int:
    """To measure the limits well. `errors` are each comparison's, on that many rows."""
    coarsest = max(each.max() / c.limit.slack for c in problem.constraints for each in errors[c.index])
    return math.ceil(audit_rows * (_WELL_MEASURED * coarsest) ** 2)


def held_out_as_needed(problem: Problem, needed: int, is_short: bool, spec: JobSpec) -> Problem:
    """Cuts the validation rows, or cross-validates: if they or the audit's are short of what is needed, or if a
    cut-off or a tolerance of the loss rests on them too."""
    rows = len(problem.validation)
    if rows > (enough := max(needed, LARGE_TABLE_ROWS)):
        return replace(problem, validation=problem.validation.take(np.arange(enough)))
    all_rows, classes = len(problem.train) + rows + len(problem.earlier or ()), problem.target.classes
    work = all_rows * (len(problem.categories) + _WORK_PER_ROW) * (classes if classes > 2 else 1)
    is_small = len(problem.train) <= LARGE_TABLE_ROWS and all_rows * len(problem.categories) <= MOST_CELLS_IN_FOLDS
    is_quick = work <= _WORK_PER_SECOND_OF_BUDGET * spec.search.budget_seconds
    # A method that takes tens of fits would spend the budget on one trial.
    is_cheap = abilities_of(spec.search.first_mitigation).solve is not None
    may_mix = not spec.data.validation_uri
    is_needed = is_short or problem.rule is not None or spec.fairness.objective == "Fairest"
    return replace(problem, cross_validated=is_needed and is_small and is_quick and is_cheap and may_mix)
