"""What is settled before the search, with a pilot model: imputed outcomes, the audit's power, and the margins."""

from fairautoml_api.spec import JobSpec

from ...fairness.power import Power, check_power, without_a_gap
from ...problem import Problem
from .margins import with_margins
from .pilot import fit_pilot, with_imputed_outcomes


def plan_search(problem: Problem, spec: JobSpec, audit_rows: int) -> tuple[Problem, list[Power]]:
    """Refuses limits that the audit could not measure, and sets the target bounds. It reads no audit row."""
    problem, share = with_imputed_outcomes(problem), spec.data.drawn_audit_share
    validation, rows = problem.validation, len(problem.train) + len(problem.validation) + audit_rows
    scale = share / spec.data.split.validation if share else audit_rows / len(validation)
    # The noise of a rate depends on the rate, so the pilot supplies typical ones.
    expected = without_a_gap(problem.constraints, validation, fit_pilot(problem).predict(validation.rows), scale)
    power = check_power(problem.constraints, expected, spec.fairness.minimum_verdict, rows)
    return (problem if spec.fairness.margin == "None" else with_margins(problem, expected, spec, scale)), power
