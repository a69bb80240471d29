"""`margin: Auto`: how far inside each limit the search aims.

It takes the least loss at which the true gap is within the limit, and the job's verdict is reached, each with 95%
confidence.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from fairautoml_api.status import Verdict

from ...fairness.constraint import Constraint, Margin, comparison_count
from ...fairness.estimates import SELECTION_EFFECT
from ...fairness.limits import TAIL
from ...fairness.power import CONFIDENCE
from ...problem import Problem

# A gap has two sides, so a bound of nothing could be met only by luck.
_LEAST_SHARE_OF_LIMIT = 0.25


def with_margins(
    problem: Problem, errors: list[list[np.ndarray]], audit_rows: float, pooled_share: float | None, verdict: Verdict
) -> list[Constraint]:
    """`errors` are each comparison's, on the audit's rows. `pooled_share` is their share, if others join them."""
    held_out_rows = len(problem.validation) + problem.cross_validated * len(problem.train)
    # In standard errors of the audit: how far the truth, and the verdict's figure, can be from the held-out one.
    share, to_truth = pooled_share or 1, math.sqrt(SELECTION_EFFECT * audit_rows / held_out_rows)
    to_verdict = share * math.hypot(1, to_truth)
    verdict_error = math.sqrt(SELECTION_EFFECT * share) if pooled_share else 1
    half_interval = special.ndtri(1 - TAIL) * verdict_error if verdict == "Confirmed" else 0

    def with_margin(constraint: Constraint) -> Constraint:
        # About this many pairs can be at their bound at once, and any one may stray.
        at_risk, slack = comparison_count(errors) * (constraint.constrained - 1), constraint.limit.slack
        z = special.ndtri(1 - (1 - CONFIDENCE) / at_risk)
        distance = max(z * to_truth, z * to_verdict + half_interval)
        margins = [
            Margin(
                target=np.maximum(slack - distance * own, _LEAST_SHARE_OF_LIMIT * slack),
                tolerated=np.maximum(slack, z * to_truth * own),
                errors=np.maximum(to_truth * own, np.finfo(float).eps),
            )
            for own in errors[constraint.index]
        ]
        tightest = float(min(margin.target.min() for margin in margins))
        return replace(constraint, target_bound=constraint.limit.with_slack(tightest), margins=margins)

    return list(map(with_margin, problem.constraints))
