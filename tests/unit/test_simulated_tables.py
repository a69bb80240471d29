"""Whole tables, drawn many times, and a model that learns its rows by heart. The limit lies just under the model's
gap on the population, so that every Confirmed is false."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from applicants import gap, lenders_book, only_men_can_be_told, settings
from fairautoml_api.errors import JobError
from fairautoml_trainer.audit.judging import Observations, judge
from fairautoml_trainer.data.dataset import understand
from fairautoml_trainer.data.encoding import encode_table
from fairautoml_trainer.data.seen import SeenRows
from fairautoml_trainer.fairness.limits import MaxDifference
from fairautoml_trainer.samples import Predictions
from tables import job

pytestmark = pytest.mark.faults
DRAWS, ROWS = 100, 2500
_TOLD, _BOOK = only_men_can_be_told(100_000, seed=999), lenders_book(50_000, seed=999)
POPULATIONS = {"EqualOpportunity": _TOLD[_TOLD.label == 1], "DemographicParity": _BOOK}
DRAW = {"EqualOpportunity": only_men_can_be_told, "DemographicParity": lenders_book}


def copied(table, random):
    rare = table[(table.label == 1).fillna(False)]
    ways = [table, *[rare] * 7], [table] * 3, [table, rare.sample(frac=6, replace=True, random_state=random)]
    return pd.concat(ways[random.integers(3)], ignore_index=True)


def grown(table, random):
    """Last month's table and this month's: longer or rolled on, exported anew, and with some cells corrected."""
    later = table[random.choice([0, ROWS // 12]) :]
    later = later.assign(x=later.x + 0.0001 * (random.random(len(later)) < random.choice([0, 0.1, 0.9])))
    return table[: -ROWS // 12].assign(exported="2026-01-05"), later.assign(exported="2026-02-05")


def verdicts(metric, copies, grows, seed):
    """Ours, and that of an audit which draws rows by chance from those with an outcome."""
    random, spec = np.random.default_rng(seed), job(**settings({"metric": metric})).spec
    tables = grown(DRAW[metric](ROWS, seed), random) if grows else [DRAW[metric](ROWS, seed)]
    tables = [copied(table, random) if copies else table for table in tables]
    datasets = [understand(table, spec) for table in tables]
    first, last, features = datasets[0], datasets[-1], datasets[0].split.columns
    train = first.rows.frame.iloc[first.split.train].dropna(subset="label")
    tree = DecisionTreeClassifier(random_state=0).fit(train[features], train.label.astype(int))
    limit = MaxDifference(gap(tree.predict(POPULATIONS[metric][features]), POPULATIONS[metric]) - 1e-6)

    coded = encode_table(last, spec, None)
    policy = replace(coded.policy, constraints=[replace(coded.policy.constraints[0], limit=limit)])
    decisions, audit = tree.predict(last.rows.frame[features]), last.split.audit

    def verdict(rows):
        return judge(Observations(coded.everyone.take(rows), Predictions(decisions[rows])), policy).verdict

    seen = SeenRows.of(first, spec)
    unseen = audit[seen.never_seen(last, spec)[audit]]
    careless = random.choice(np.flatnonzero(last.rows.has_outcome), len(audit), replace=False)
    return verdict(unseen) if seen.is_enough(len(unseen), len(audit)) else None, verdict(careless)


@pytest.mark.parametrize(
    ("metric", "copies", "grows"),
    [
        ("EqualOpportunity", True, False),
        ("EqualOpportunity", False, True),
        ("DemographicParity", False, False),
        ("DemographicParity", True, True),
    ],
    ids=["copies", "growth", "missing outcomes", "all three"],
)
def test_a_model_over_its_limit_is_seldom_confirmed(metric, copies, grows):
    ours, careless = Counter(), Counter()
    for seed in range(DRAWS):
        try:
            own, other = verdicts(metric, copies, grows, seed)
        except JobError:
            continue
        ours[own] += 1
        careless[other] += 1
    judged = ours.total() - ours[None]
    assert judged >= DRAWS / 2
    assert ours["Confirmed"] <= 0.05 * judged
    assert careless["Confirmed"] > 0.5 * judged
