"""What a pilot model settles before the search: imputed outcomes, evidence, power, margins and plain directions."""

from dataclasses import dataclass, replace

from fairautoml_api.spec import JobSpec
from fairautoml_api.status import EvidenceKind

from ...decision import at_every_cut_off
from ...fairness.power import Power, check_power, without_a_gap
from ...learners.directions import clear_effects
from ...problem import Problem
from .held_out import held_out_as_needed, rows_needed
from .margins import with_margins
from .pilot import fit_pilot, with_imputed_outcomes


@dataclass(frozen=True)
class Plan:
    problem: Problem
    power: list[Power]
    evidence: EvidenceKind


def plan_search(problem: Problem, spec: JobSpec, audit_rows: int) -> Plan:
    """Refuses limits that the rows could not measure, and sets the target bounds. It reads no audit row."""
    problem, share, fairness = with_imputed_outcomes(problem), spec.data.drawn_audit_share, spec.fairness
    validation, rows = problem.validation, len(problem.train) + len(problem.validation) + audit_rows
    scale = share / spec.data.split.validation if share else audit_rows / len(validation)
    answers = problem.answers(pilot := fit_pilot(problem), validation.rows)
    problem = replace(problem, rule=problem.rule and problem.rule.for_the_search(validation, answers))
    # The noise of a rate depends on the rate, so the pilot supplies typical ones.
    decisions = at_every_cut_off(problem.rule, validation, problem.predictions(validation, answers))
    expected = without_a_gap(problem.constraints, validation, decisions, scale)
    errors = [[c.limit.errors_by_pair(each) for each in expected[c.index]] for c in problem.constraints]
    needed = rows_needed(problem, errors, len(validation) * scale)
    is_short = len(validation) * min(scale, 1) < needed
    if fairness.margin == "Auto":
        problem = held_out_as_needed(problem, needed, is_short, spec)
    # The paper's search tries so many models that the gap of its pick is too kind on the rows that chose it.
    may_pool = is_short and problem.cross_validated and fairness.evidence == "Auto" and spec.search.start == "Auto"
    pooled_share = share if may_pool else None
    power = check_power(problem.constraints, expected, fairness.minimum_verdict, rows, pooled_share)
    if fairness.margin == "Auto":
        problem = replace(
            problem,
            constraints=with_margins(problem, errors, len(validation) * scale, pooled_share, fairness.minimum_verdict),
        )
    problem = replace(problem, plain_effects=clear_effects(problem, pilot))
    return Plan(problem, power, "CrossFitted" if pooled_share else "Holdout")
