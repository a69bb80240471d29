"""Statistical power: how often a model with no true gap would pass the audit. A limit without enough is refused."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairautoml_api.status import Reason

from ..refusals import Refusal, setting
from ..samples import Sample
from .constraint import Constraint, comparison_count
from .estimates import SELECTION_EFFECT, Estimates
from .limits import MaxLoss

CONFIDENCE = 0.95
"""With which a model is to be truly within its limits."""
_DRAWS = 1000


@dataclass(frozen=True)
class Power:
    constraint: Constraint
    chance: float
    """That a model with no true gap gets the verdict."""
    finest: float
    """The limit that it would usually meet."""
    chance_at_finest: float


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


def _unfairness_without_a_gap(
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


def check_power(
    constraints: list[Constraint],
    expected: list[list[Estimates]],
    verdict: str,
    rows: int,
    pooled_share: float | None = None,
) -> list[Power]:
    """`expected` is of the audit rows, and `pooled_share` their share of all, if the verdict is to be cross-fitted.

    A limit is measurable if a model with no gap would more often than not get the verdict from the audit rows alone, or
    if all the rows can vouch for it.
    """
    times = 1 / (pooled_share * SELECTION_EFFECT) if pooled_share else 1
    measured = _power(constraints, [[each.on_more_rows(times) for each in own] for own in expected], verdict)
    needed = CONFIDENCE if pooled_share and verdict == "Passed" else 0.5  # Confirmed vouches for itself
    if verdict == "Inconclusive" or _chance(measured) >= needed:
        return measured
    if pooled_share and _chance(_power(constraints, expected, verdict)) >= 0.5:
        return measured
    raise _refusal(measured, verdict, rows, bool(pooled_share))


def _chance(measured: list[Power]) -> float:
    return math.prod(each.chance for each in measured)


def _power(constraints: list[Constraint], expected: list[list[Estimates]], verdict: str) -> list[Power]:
    # A cap on loss is about accuracy, which noise alone cannot put out of reach.
    gaps = [constraint for constraint in constraints if not isinstance(constraint.limit, MaxLoss)]
    measured, comparisons = [], comparison_count(expected)
    for constraint in gaps:
        drawn = _unfairness_without_a_gap(constraint, expected[constraint.index], verdict == "Confirmed", comparisons)
        slack = math.ceil(np.quantile(drawn, CONFIDENCE ** (1 / len(gaps)), method="higher") * 1000) / 1000
        chances = (float(np.mean(drawn <= each)) for each in (constraint.limit.slack, slack))
        measured.append(
            Power(constraint, next(chances), round(constraint.limit.with_slack(slack).bound, 3), next(chances))
        )
    return measured


def _refusal(measured: list[Power], verdict: str, rows: int, is_pooled: bool) -> Refusal:
    kind, remedy = ("rows", "") if is_pooled else ("audit rows", ", raise data.split.audit,")
    too_fine = [each for each in measured if each.chance < each.chance_at_finest]
    limits = [f"{e.constraint.limit.field} {e.constraint.limit.bound:g} in {e.constraint.name}" for e in too_fine]
    shortfall = max(each.constraint.limit.unfairness(each.finest) / each.constraint.limit.slack for each in too_fine)
    now, then = _chance(measured), math.prod(max(e.chance, e.chance_at_finest) for e in measured)
    message = (
        f"The {kind} are too few for {' and '.join(limits)}: a model with no true gap would be {verdict} only"
        f" {now:.0%} of the time. Bring about {math.ceil(rows * shortfall**2 / 100) * 100:,} rows{remedy}"
        " or merge small groups."
    )
    if not all(0 < each.finest < 1 for each in too_fine):
        return Refusal(Reason.LIMIT_NOT_MEASURABLE, message)

    def loosen(spec: dict[str, Any]) -> None:
        for each in too_fine:
            setting(f"fairness.constraints.{each.constraint.index}.{each.constraint.limit.field}", each.finest)(spec)

    looser = " and ".join(f"{each.finest:g}" for each in too_fine)
    offer = f"If your policy allows {looser} or looser, such a model would be {verdict} {then:.0%} of the time."
    return Refusal(Reason.LIMIT_NOT_MEASURABLE, f"{message} {offer}", loosen)
