"""What the audit will be able to resolve: refuses a limit below that, and sets the margin from it.

The noise of a rate depends on the rate, so one small pilot model supplies typical rates. No audit row is read.
"""

import math
from dataclasses import replace

import numpy as np

from fairautoml_api.errors import JobError
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Reason

from ..fairness.constraint import Constraint, comparison_count
from ..fairness.estimates import Estimates
from ..fairness.limits import MaxLoss
from ..learners.base import Recipe
from ..learners.xgboost import XGBoost
from ..problem import Problem
from ..samples import Sample
from .margins import with_margins

_PILOT = {"n_estimators": 30, "max_leaves": 16, "learning_rate": 0.25}
_PILOT_ROWS = 20_000
_DRAWS = 1000


def resolve_aims(problem: Problem, spec: JobSpec) -> Problem:
    expected = expected_audit(problem, spec.data.split.audit / spec.data.split.validation)
    rows = (len(problem.train) + len(problem.validation)) / (1 - spec.data.split.audit)
    check_measurable(problem.constraints, expected, spec.fairness.minimum_verdict, rows)
    return problem if spec.fairness.margin == "None" else with_margins(problem, expected, spec)


def expected_audit(problem: Problem, audit_per_validation_row: float) -> list[list[Estimates]]:
    """For each constraint and comparison, what the audit would expect of a model like the pilot, but with no gap."""
    sample = problem.train.take(np.arange(min(len(problem.train), _PILOT_ROWS)))
    pilot = Recipe(XGBoost(), _PILOT, replace(problem, train=sample), seed=0).fit_plain()
    return without_a_gap(
        problem.constraints, problem.validation, pilot.predict(problem.validation.rows), audit_per_validation_row
    )


def without_a_gap(
    constraints: list[Constraint], sample: Sample, decisions: np.ndarray, scale: float
) -> list[list[Estimates]]:
    """The estimates of a model like this one but with no gap, on `scale` times as many rows."""

    def at_audit(constraint: Constraint, seen: Estimates) -> Estimates:
        means = seen.means
        if not isinstance(constraint.limit, MaxLoss):
            means = np.full_like(means, np.average(means, weights=seen.sizes))
        if seen.spreads is None:
            means = np.clip(means, 0.01, 0.99)  # a pilot that always agrees must not promise a noiseless audit
        return Estimates(means, seen.sizes * scale, seen.spreads)

    return [[at_audit(c, seen) for seen in c.estimates(sample, decisions)] for c in constraints]


def unfairness_without_a_gap(
    constraint: Constraint, expected: list[Estimates], by_bound: bool, comparisons_in_job: int
) -> np.ndarray:
    """Simulated audits: how unfair the value looks in each, or with `by_bound` its unfairest bound."""
    random, limit = np.random.default_rng(constraint.index), constraint.limit

    def audited(truth: Estimates) -> float:
        if truth.spreads is None:
            sizes = np.ceil(truth.sizes).astype(np.int64)
            seen = replace(truth, means=random.binomial(sizes, truth.means) / sizes)
        else:
            seen = replace(truth, means=np.abs(random.normal(truth.means, truth.standard_errors)))
        return limit.unfairness(limit.interval(seen, comparisons_in_job)[1] if by_bound else limit.value(seen.means))

    return np.array([max(map(audited, expected)) for _ in range(_DRAWS)])


def check_measurable(constraints: list[Constraint], expected: list[list[Estimates]], verdict: str, rows: float) -> None:
    if verdict == "Inconclusive":
        return
    # A cap on loss is about accuracy, which noise alone cannot put out of reach.
    gaps = [constraint for constraint in constraints if not isinstance(constraint.limit, MaxLoss)]
    comparisons = comparison_count(constraints)
    draws = [unfairness_without_a_gap(c, expected[c.index], verdict == "Confirmed", comparisons) for c in gaps]
    chances = [np.mean(drawn <= c.limit.room) for c, drawn in zip(gaps, draws, strict=True)]
    if math.prod(chances) >= 0.5:
        return
    worst = int(np.argmin(chances))
    limit = gaps[worst].limit
    # A little over an even chance, so that following the advice does not end here again.
    room = float(np.quantile(draws[worst], 0.55 ** (1 / len(gaps))))
    rows_needed = math.ceil(rows * (room / limit.room) ** 2 / 100) * 100
    raise JobError(
        Reason.LIMIT_NOT_MEASURABLE,
        f"The audit rows are too few for {limit.field} {limit.bound:g} in {gaps[worst].name}: a model with no true gap"
        f" would be {verdict} only {math.prod(chances):.0%} of the time. Set it to"
        f" {limit.with_room(math.ceil(room * 1000) / 1000).bound:.3f} or looser, bring about {rows_needed:,} rows,"
        " raise data.split.audit, merge small groups, or set fairness.minimumVerdict to Inconclusive.",
    )
