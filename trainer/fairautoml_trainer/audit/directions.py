"""Which way features move a chosen model's decisions, against what the spec declares and the plain model shows."""

from collections.abc import Iterator

from ..learners.directions import effects, has_turned
from ..problem import Problem
from ..search.history import Trial
from ..serving.predictors import Predictor
from .evidence import Direction


def directions_of(problem: Problem, names: list[str], pick: Trial, predictor: Predictor) -> Iterator[Direction]:
    for place, sign in sorted(problem.directions.items()):
        yield Direction(feature=names[place], increasing=sign > 0, held="Declared")
    for place, now in effects(problem, predictor, problem.plain_effects if pick.mitigated else ()).items():
        plain = problem.plain_effects[place]
        yield Direction(
            feature=names[place],
            increasing=plain.sign > 0,
            held="Kept" if place in pick.kept else None,
            plain_exceptions=plain.along(-plain.sign),
            exceptions=now.along(-plain.sign),
            turned=has_turned(plain, now),
        )
