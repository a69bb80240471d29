"""Reasons come from contributions that add up, and name what cost the applicant most."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairautoml_trainer.audit.card.page import page_of
from tables import loans, prepared
from testbed.manifests import PARITY
from trials import audited, by, first_trial

LOOSE = [PARITY | {"maxDifference": 0.7}]


def with_towns(table):
    """Enough towns for target statistics. Those with an even number are refused far more often."""
    town = np.random.default_rng(len(table)).integers(40, size=len(table))
    decision = table.decision.where((town % 2 == 1) | (table.income > 1.5), "refuse")
    return table.assign(town=[f"t{each}" for each in town], decision=decision, age=table.age.mask(town % 7 == 0))


@pytest.mark.parametrize("learner", ["XGBoost", "LightGBM", "Linear"])
@pytest.mark.parametrize("mitigation", ["Lagrangian", None])
@settings(max_examples=2, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000))
def test_contributions_add_up_to_the_margin(learner, mitigation, seed):
    sets = prepared(with_towns(loans(2500, seed)), decision={"favorableRate": 0.3})
    (predictor,) = first_trial(sets.problem, by(learner, mitigation)).predictors.values()
    contributions = predictor.contributions(rows := sets.audit_set.sample.rows)
    assert (len(predictor.members), contributions.shape[1]) == (5, len(sets.audit_set.features) + 1)
    assert contributions.sum(axis=1) == pytest.approx(predictor.log_odds(rows), abs=1e-3)


@pytest.mark.parametrize("learner", ["XGBoost", "LightGBM", "Linear"])
@pytest.mark.parametrize("data", [{}, {"positiveLabel": "refuse", "favorableLabel": "grant"}])
def test_the_first_reason_is_what_sets_the_applicant_back_most(learner, data):
    table = with_towns(loans(6000)).rename(columns={"income": "Net pay"})
    model = audited(table, by(learner), data=data, constraints=LOOSE, decision={"favorableRate": 0.25})[0].model
    usual = {"children": 1, "region": "north", "club": "rowing", "age": 40}
    people = [usual | {"Net pay": pay, "town": town} for pay, town in [(-2, "t1"), (0.6, "t2"), (2.5, "t1")]]
    answers = model.predict(pd.DataFrame(people, index=[7, 8, 9]), {"reasons": 8})
    assert answers.reason1.to_dict() == {7: "Net pay", 8: "town", 9: ""}
    assert list(answers) == ["decision", *(f"reason{number}" for number in range(1, 9))]
    assert set(answers.loc[9]) == {"grant", ""}

    everyone = model.predict(table.head(500), {"reasons": 2})
    assert (everyone.decision == model.predict(table.head(500))).all()
    assert ((everyone.reason1 != "") == (everyone.decision == "refuse")).all()
    assert model.predict(table.iloc[[3]], {"reasons": 2}).equals(everyone.iloc[[3]])
    assert model.predict(table.head(0), {"reasons": 2}).shape == (0, 3)


@pytest.mark.parametrize(
    ("proposal", "fields", "words"),
    [
        (by("RandomForest", None), {}, "no sum of its features"),
        (by("XGBoost"), {"task": "MulticlassClassification"}, "between two labels"),
        (
            by("XGBoost"),
            {"data": {"target": "granted", "positiveLabel": None, "exclude": ["decision", "grade", "amount"]}},
            "data.favorableLabel",
        ),
    ],
)
def test_a_model_that_cannot_give_reasons_says_why(proposal, fields, words):
    table = loans().assign(granted=lambda each: (each.decision == "grant") * 1) if "data" in fields else loans()
    result, _ = audited(table, proposal, constraints=LOOSE, **fields)
    with pytest.raises(ValueError, match=f"cannot give reasons: .*{words}"):
        result.model.predict(table.head(), {"reasons": 4})
    assert words in page_of(result.card) or "task" in fields


def test_a_parameter_that_makes_no_sense_is_refused():
    model = audited(loans())[0].model
    for params in ({"reasons": True}, {"reasons": -1}, {"reasons": "4"}, {"reasons": 10**9}, {"probability": 1}):
        with pytest.raises(ValueError, match="must be as in"):
            model.predict(loans().head(), params)
    with pytest.raises(ValueError, match="at a time"):
        model.predict(loans().head(), {"score": True, "reasons": 4})
