"""A declared direction is never broken, and by default mitigation turns no other round."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairautoml_api.errors import JobError
from fairautoml_trainer.audit.card.page import page_of
from fairautoml_trainer.learners.finishing import calibrated_and_cut
from fairautoml_trainer.library import fit
from fairautoml_trainer.serving.model import FairModel
from tables import job, loans, prepare, prepared
from testbed.manifests import PARITY
from trials import audited, by, first_trial

GROUP_LOSS = {"attributes": ["sex"], "metric": "BoundedGroupLoss", "maxLoss": 8000}
SETTINGS = [
    {},
    {"decision": {"favorableRate": 0.4, "range": [0.3, 0.6]}},
    {"decision": {"threshold": 0.3}, "data": {"positiveLabel": "refuse"}},
    {"task": "Regression", "constraints": [GROUP_LOSS], "search": {"loss": "MAE"}},
]


def never_falls(answers):
    return bool((np.diff(answers, axis=0) >= 0).all())


@pytest.mark.parametrize("learner", ["XGBoost", "LightGBM"])
@pytest.mark.parametrize(
    ("mitigation", "fields"),
    [("Lagrangian", each) for each in SETTINGS] + [(None, SETTINGS[3]), ("GridSearch", SETTINGS[0])],
)
@settings(max_examples=2, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), sign=st.sampled_from([1, -1]))
def test_no_declared_direction_is_ever_broken(learner, mitigation, fields, seed, sign):
    """Also where it is against the data, beside blanks and a column with target statistics."""
    random, table = np.random.default_rng(seed), loans(2000, seed)
    table["town"] = "t" + pd.Series(random.integers(40, size=len(table))).astype(str)
    table["age"] = table.age.mask(random.random(len(table)) < 0.1)
    signs = {"age": sign, "children": -sign, "income": sign}
    model = {"increasing" if own > 0 else "decreasing": [n for n in signs if signs[n] == own] for own in (1, -1)}
    sets = prepared(table, model=model, fairness={"minimumVerdict": "Inconclusive"}, **fields)
    (predictor,) = first_trial(sets.problem, by(learner, mitigation)).predictors.values()
    served = calibrated_and_cut(FairModel(sets.audit_set.features, predictor, sets.problem.target.labels), sets.problem)
    for name, own in signs.items():
        values = np.sort(np.append(random.choice(table[name].dropna(), 20), [-1e6, 1e6]))[::own]
        rows = pd.concat([table.head(60).assign(**{name: value}) for value in values])
        for question in ("score", "probability")[: 1 + bool(served.labels)]:
            assert never_falls(served.predict(rows, {question: True}).reshape(len(values), -1))
        if served.labels:
            assert never_falls((served.predict(rows) == served.labels[1]).reshape(len(values), -1) * 1)


def one_score():
    """Nothing but a low `x` says that someone is in the smaller group."""
    random = np.random.default_rng(0)
    sex = random.choice(["F", "M"], 12_000, p=[0.1, 0.9])
    x = random.normal(size=len(sex)).round(4) - 1.5 * (sex == "F")
    return pd.DataFrame({"x": x, "sex": sex, "label": (x + 0.3 + 0.5 * random.logistic(size=len(x)) > 0) * 1})


def fitted(min_ratio=0.8, search=None, **fields):
    spec = {
        "data": {"target": "label", "favorableLabel": 1},
        "fairness": {"constraints": [{"attributes": ["sex"], "metric": "DemographicParity", "minRatio": min_ratio}]},
        "search": {"parallelism": 1, "maxTrials": 3} | (search or {}),
    }
    return fit(one_score(), spec | fields)


def test_the_lowest_scores_are_not_chosen_to_meet_a_ratio():
    kept = fitted()
    assert kept.model is None
    for part in ("NoFairModel", "'x'", "best within reach was demographic-parity-sex 0.", "otherDirections: Free"):
        assert part in kept.refusal

    free = fitted(model={"otherDirections": "Free"})
    assert free.model.predict({"x": [-3, -1, 2]}).tolist() == [1, 0, 1]
    assert "Mitigation turned round the direction of 'x'." in free.evidence.audit.notes
    assert "turned round by mitigation" in page_of(free.card)


def test_a_learner_that_cannot_keep_directions_runs_as_it_is_and_its_card_shows_what_turned():
    forest = fitted(0.5, {"learners": ["RandomForest"]})
    assert [(each.feature, each.turned) for each in forest.evidence.audit.directions] == [("x", True)]


def test_only_the_feature_that_turned_is_held():
    table = one_score().rename(columns={"label": "decision"})
    random = np.random.default_rng(1)
    table = table.assign(proxy=(table.sex == "F") + random.normal(size=len(table)), z=random.normal(size=len(table)))
    table["decision"] = np.where(2 * table.x + table.z + random.logistic(size=len(table)) > -0.6, "grant", "refuse")
    ratio = {"attributes": ["sex"], "metric": "DemographicParity", "minRatio": 0.7}
    result, _ = audited(table, data={"exclude": None}, constraints=[ratio])
    assert {each.feature: each.held for each in result.evidence.audit.directions} == {"x": "Kept", "z": None}
    rows = pd.concat([table.head(200).assign(x=value) for value in np.linspace(-5, 4, 40)])
    assert never_falls(result.model.predict(rows, {"score": True}).reshape(40, -1))


def test_a_table_where_nothing_turns_gets_the_same_model():
    (kept, sets), (free, _) = (audited(loans(), model={"otherDirections": each}) for each in ("Keep", "Free"))
    assert sets.problem.plain_effects
    assert (kept.model.predict(loans(), {"score": True}) == free.model.predict(loans(), {"score": True})).all()


def test_auto_gives_no_turn_to_a_method_that_cannot_do_what_the_spec_asks():
    assert "ExponentiatedGradient" not in prepared().problem.mitigations
    assert "GridSearch" in prepared().problem.mitigations
    assert prepared(decision={"threshold": 0.3}).problem.mitigations == ["Lagrangian"]


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("region", "categories have no order"),
        ("sex", "does not read"),
        ("amount", "does not read"),
        ("incme", "'income'"),
    ],
)
def test_a_direction_needs_a_feature_that_has_an_order(column, words):
    with pytest.raises(JobError, match=words):
        prepare(loans(), job(model={"increasing": [column]}).spec)


def test_a_direction_follows_its_column_through_case_and_dates():
    table = loans().assign(
        Opened=lambda each: pd.Timestamp("2020-01-01") + pd.to_timedelta((each.income * 300).round(), "D")
    )
    result, _ = audited(table, model={"decreasing": ["opened"]}, constraints=[PARITY | {"maxDifference": 0.5}])
    rows = pd.concat([table.head(50).assign(Opened=f"{year}-06-01") for year in range(2023, 2016, -1)])
    assert never_falls(result.model.predict(rows, {"score": True}).reshape(7, -1))
