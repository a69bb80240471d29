"""Stand-in outcomes for applicants who have none, for mitigations to train on. No loss or rate is measured on them.

Without one, such a row costs nothing to select, and a selection rate would be met with the least promising of them.
"""

from dataclasses import replace

import numpy as np

from ..problem import Problem
from ..samples import Sample
from .pilot import fit_pilot


def with_imputed_outcomes(problem: Problem) -> Problem:
    if problem.train.has_outcome is None:
        return problem
    pilot, classes, random = fit_pilot(problem, for_the_loss=False), problem.target.classes, np.random.default_rng(0)

    def imputed(sample: Sample) -> Sample:
        if sample.has_outcome is None:
            return sample
        drawn = pilot.score(sample.rows, classes)
        if classes:
            chances = drawn if classes > 2 else np.column_stack([1 - drawn, drawn])
            drawn = (random.random((len(sample), 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
        return replace(sample, y=np.where(sample.has_outcome, sample.y, drawn))

    return replace(problem, train=imputed(problem.train), validation=imputed(problem.validation))
