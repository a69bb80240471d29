"""A selection rate counts every applicant, in every mitigation; what needs an outcome counts only those with one."""

import numpy as np
import pytest

from applicants import gap, labelled, people, settings
from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.learners.base import Recipe
from fairautoml_trainer.mitigation import MITIGATIONS
from tables import REACH_A_LIMIT, judged, prepared, small_config


def book(rows, seed=0):
    """`a` is higher for men. Few who scored low have an outcome, so among those with one the gap is smaller."""
    table = people(rows, seed, "a")
    table["a"] += 1.5 * (table.sex == "M")
    was_lent_to = (table.x + table.a > 0.5) | (np.arange(rows) % 10 == 0)
    table = labelled(table, table.x + table.a - 1.5, seed)
    return table.assign(label=table.label.astype("Int64").where(was_lent_to))


@pytest.mark.parametrize("mitigation", REACH_A_LIMIT)
def test_the_limit_holds_among_new_applicants(mitigation):
    fairness = {"attributesAtPrediction": "Allow", "margin": "None"}
    ready, new = prepared(book(10_000), **settings({"maxDifference": 0.1}, (), fairness)), book(30_000, seed=1)
    recipe = Recipe(
        LEARNERS["XGBoost"](), small_config("XGBoost", ready.problem) | {"n_estimators": 20}, ready.problem, 0
    )
    plain, fair = (ready.model(each).predict(new) for each in (recipe.fit_plain(), MITIGATIONS[mitigation](recipe)))
    assert gap(plain, new) > 0.3
    assert gap(fair, new) < 0.14
    assert 0.2 < fair.mean() < 0.8


def test_no_loss_and_no_true_positive_rate_reads_a_row_without_an_outcome():
    unseen = prepared(book(6000), **settings({"metric": "EqualizedOdds"})).audit_set
    decisions = (unseen.frame.x > 0).to_numpy() * 1
    first, second = (judged(unseen, np.where(unseen.sample.has_outcome, decisions, other)) for other in (0, 1))
    assert (first.loss, first.constraints) == (second.loss, second.constraints)
    assert any("outcome" in note for note in first.notes)
