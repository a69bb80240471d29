"""The frontier as the card holds it."""

from collections.abc import Iterator

from scipy import special

from ...decision import at_every_cut_off
from ...fairness.constraint import comparison_count
from ...fairness.estimates import SELECTION_EFFECT
from ...fairness.limits import TAIL
from ...problem import Problem
from ...samples import mean_and_error
from ...search.choice import Choice, extra_loss
from ..evidence import Figure
from .schema import FrontierPoint


def frontier_of(problem: Problem, choice: Choice) -> Iterator[FrontierPoint]:
    if not choice.frontier:
        return
    rows, loss, base = choice.rows, problem.loss, choice.pick or choice.unconstrained or choice.frontier[0]
    # The one that asks the most of the least fair model.
    excesses = [
        c.limit.excess(v)
        for c, v in zip(problem.constraints, choice.frontier[0].evaluation.fairness.values, strict=True)
    ]
    for each in choice.frontier:
        decisions = at_every_cut_off(problem.rule, rows, each.predictions)
        found = [
            [e.on_more_rows(1 / SELECTION_EFFECT) for e in c.estimates(rows, decisions)] for c in problem.constraints
        ]
        results = [c.judge(own, comparison_count(found)) for c, own in zip(problem.constraints, found, strict=True)]
        own = _figure(
            *mean_and_error(loss.terms(rows.outcomes, loss.reads(each.predictions)[rows.known]), rows.outcomes)
        )
        yield FrontierPoint(
            loss=own.value,
            loss_lower=own.lower,
            loss_upper=own.upper,
            **results[excesses.index(max(excesses))].model_dump(include={"value", "lower", "upper"}),
            constraints=results,
            extra_loss=_figure(*extra_loss(problem, rows, each.predictions, base.predictions)),
            affordable=None if choice.affordable is None else each in choice.affordable,
            unconstrained=each is choice.unconstrained,
            picked=each is choice.pick,
        )


def _figure(mean: float, error: float) -> Figure:
    radius = special.ndtri(1 - TAIL) * error
    return Figure(value=mean, lower=mean - radius, upper=mean + radius)
