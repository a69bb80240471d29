"""Audits of models whose true gap is known, drawn many times: the verdicts must mean what they say."""

from collections import Counter

import numpy as np
import pytest

from fairautoml_api.status import VERDICTS
from fairautoml_trainer.fairness.constraint import Constraint
from fairautoml_trainer.fairness.limits import MaxDifference, MaxLoss, MinRatio
from fairautoml_trainer.fairness.metrics import Comparison
from fairautoml_trainer.samples import Sample

DRAWS = 500
each_layout = pytest.mark.parametrize(("groups", "most_rows_each"), [(2, 1), (2, 8), (6, 1), (6, 8)])


class Audits:
    """Groups of 400 people and of 800 in turn. One person's rows all get the same decision."""

    def __init__(self, groups, most_rows_each):
        self.random = np.random.default_rng(0)
        self.group_of_person = np.repeat(np.arange(groups), np.resize([400, 800], groups))
        self.rows_each = self.random.integers(1, most_rows_each + 1, len(self.group_of_person))
        self.people = np.repeat(np.arange(len(self.rows_each)), self.rows_each)
        self.sample = Sample(None, self.people, [self.group_of_person[self.people]], self.people)

    def standard_error(self, rates):
        """Of the difference between the first two groups."""
        rows, squares = (np.bincount(self.group_of_person, self.rows_each**power) for power in (1, 2))
        return np.sqrt((np.multiply(rates, np.subtract(1, rates)) * squares / rows**2).sum())

    def shares(self, limit, means, constraints=1, is_rate=True):
        """Of each verdict. With several constraints, each has these true means, and the worst verdict counts."""
        groups = self.group_of_person.max() + 1
        comparison = Comparison("value", lambda _, values: values, is_rate=is_rate)
        constraint = Constraint(0, "gap", "", [comparison], list(map(str, range(groups))), groups, limit, limit)
        truth = np.resize(means, groups)[self.group_of_person]

        def verdict():
            drawn = self.random.random(len(truth)) < truth if is_rate else truth * self.random.chisquare(1, len(truth))
            return constraint.judge(constraint.estimates(self.sample, drawn[self.people] * 1.0), constraints).verdict

        worst = (max((verdict() for _ in range(constraints)), key=VERDICTS.index) for _ in range(DRAWS))
        return Counter({name: count / DRAWS for name, count in Counter(worst).items()})


# With a hair's breadth added to the last mean, each of these is just over its limit. Losses are squared errors.
AT_THE_LIMIT = [
    (MaxDifference(0.1), [0.2, 0.3], True),
    (MinRatio(0.7), [0.35, 0.5], True),
    (MaxLoss(0.2), [0.1, 0.2], True),
    (MaxLoss(50.0), [20.0, 50.0], False),
]


@each_layout
@pytest.mark.parametrize(("limit", "means", "is_rate"), AT_THE_LIMIT)
def test_just_over_the_limit_is_seldom_confirmed(limit, means, is_rate, groups, most_rows_each):
    """One group is out of line and the rest are safe, which is when a bound is likeliest to miss."""
    low, high = means
    truth = [low, high * 1.001, *[low if isinstance(limit, MaxLoss) else (low + high) / 2] * (groups - 2)]
    assert Audits(groups, most_rows_each).shares(limit, truth, is_rate=is_rate)["Confirmed"] <= 0.05


@each_layout
@pytest.mark.parametrize("constraints", [1, 3])
@pytest.mark.parametrize(("limit", "means", "is_rate"), AT_THE_LIMIT)
def test_just_under_the_limit_seldom_fails(limit, means, is_rate, constraints, groups, most_rows_each):
    """As many groups as can be are at the limit, which gives chance the most tries."""
    low, high = means
    truth = [high * 0.999] if isinstance(limit, MaxLoss) else [low, high * 0.999]
    assert Audits(groups, most_rows_each).shares(limit, truth, constraints, is_rate)["Failed"] <= 0.05


@pytest.mark.parametrize("most_rows_each", [1, 8])
def test_no_gap_under_a_limit_of_4_standard_errors_is_mostly_confirmed(most_rows_each):
    audits = Audits(2, most_rows_each)
    assert audits.shares(MaxDifference(4 * audits.standard_error([0.3, 0.3])), [0.3, 0.3])["Confirmed"] >= 0.9


@pytest.mark.parametrize("most_rows_each", [1, 8])
def test_4_standard_errors_over_the_limit_mostly_fails(most_rows_each):
    audits = Audits(2, most_rows_each)
    limit = MaxDifference(0.2 - 4 * audits.standard_error([0.3, 0.5]))
    assert audits.shares(limit, [0.3, 0.5])["Failed"] >= 0.9
