"""FairClassifier and FairRegressor, as scikit-learn's users call them."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from fairlearn.metrics import demographic_parity_difference
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from fairautoml_trainer.library import FairClassifier, FairRegressor, ModelRefused
from fairautoml_trainer.serving.model import FairModel
from tables import loans

FRAME, NEW = loans(5000), loans(20_000, seed=1)
FEATURES = ["income", "children", "region", "club", "age"]
X, Y, SEX = FRAME[FEATURES], FRAME.decision, FRAME.sex
QUICK = {"max_difference": 0.15, "max_trials": 1, "n_jobs": 1}


@pytest.fixture(scope="module")
def fitted():
    return FairClassifier(**QUICK, positive_label="grant").fit(X, Y, sensitive_features=SEX)


def test_it_is_fair_to_new_people_answers_in_its_own_labels_and_survives_pickle(fitted):
    answers = fitted.predict(NEW[FEATURES])
    assert demographic_parity_difference(NEW.decision == "grant", answers == "grant", sensitive_features=NEW.sex) < 0.15
    assert (fitted.verdict_ in ("Confirmed", "Passed"), np.mean(answers == NEW.decision) > 0.8) == (True, True)
    assert np.array_equal(fitted.classes_[(fitted.decision_function(NEW[FEATURES]) > 0) * 1], answers)
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict(NEW[FEATURES]), answers)
    assert clone(fitted).get_params() == fitted.get_params()


def test_permutation_importance_finds_the_feature_that_matters(fitted):
    importances = permutation_importance(fitted, X[:500], Y[:500], n_repeats=2, random_state=0).importances_mean
    assert FEATURES[importances.argmax()] == "income"


def test_it_prints_in_a_few_lines_and_shows_its_card_in_a_notebook(fitted):
    for each in (fitted, fitted.result_, fitted.result_.model):
        assert len(repr(each)) < 600
    assert fitted.verdict_ in repr(fitted.result_)
    for page in (fitted._repr_html_(), fitted._repr_mimebundle_()["text/html"], fitted.result_._repr_html_()):
        assert ("Model card" in page, "<style" in page) == (True, False)
    assert "FairClassifier" in clone(fitted)._repr_html_()


def test_in_a_pipeline_under_cross_validation_the_attribute_is_routed_and_its_one_hot_code_is_no_feature():
    encoder = make_column_transformer((OneHotEncoder(), ["sex", "region", "club"]), remainder="passthrough")
    pipeline = make_pipeline(encoder, FairClassifier(**QUICK | {"max_difference": 0.2}))
    rows, y = FRAME[["sex", *FEATURES]], (Y == "grant").to_numpy()
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_val_score(pipeline, rows, y, params={"sensitive_features": SEX}, cv=2, scoring="roc_auc")
        pipeline.fit(rows, y, sensitive_features=SEX)
    assert min(scores) > 0.85
    assert np.array_equal(pipeline.decision_function(rows.assign(sex="male")), pipeline.decision_function(rows))


@pytest.mark.parametrize(
    "form",
    [lambda both: both.to_numpy(), lambda both: both.set_axis(both.index[::-1]), lambda both: dict(both.items())],
    ids=["array", "frame with another index", "dictionary"],
)
def test_several_attributes_are_intersected_by_position(form):
    both = pd.DataFrame({"sex": SEX, "old": FRAME.age > 48})
    model = FairClassifier(**QUICK | {"max_difference": 0.3})
    model.fit(FRAME[["income", "age"]].to_numpy(), (Y == "grant") * 7.0, sensitive_features=form(both))
    groups = model.result_.evidence.audit.groups
    assert sorted(group.group for group in groups) == [
        f"{s} & {o}" for s in ("female", "male") for o in ("false", "true")
    ]
    assert set(model.predict([[-3, 30], [3, 30]])) == {0.0, 7.0}


def test_several_classes_keep_their_order():
    model = FairClassifier(**QUICK | {"max_difference": 0.3}).fit(
        X, FRAME.grade.map({"low": 10, "mid": 9, "top": 100}), sensitive_features=list(SEX)
    )
    assert np.array_equal(model.classes_[model.decision_function(X).argmax(axis=1)], model.predict(X))
    assert model.predict(X.head(1).assign(income=4.0))[0] == 100


def test_a_regressor_bounds_each_groups_loss_with_weights():
    model = FairRegressor(max_loss=9e7, max_trials=1, n_jobs=1)
    model.fit(X, FRAME.amount, 1 + FRAME.children, sensitive_features=SEX)
    assert (model.predict(NEW[FEATURES]) - NEW.amount).pow(2).groupby(NEW.sex).mean().max() < 9e7
    assert model.result_.card.lineage.spec["data"]["weightColumn"]


def test_a_model_that_may_read_the_attribute_is_given_it():
    spec = {
        "fairness": {"attributesAtPrediction": "Allow"},
        "search": {"mitigation": "GroupThresholds", "strategy": "Always"},
    }
    model = FairClassifier(**QUICK | {"max_difference": 0.2}, spec=spec).fit(X, Y, sensitive_features=SEX)
    assert np.mean(model.predict(X, sensitive_features=SEX) == Y) > 0.8
    with pytest.raises(ValueError, match="sex"):
        model.predict(X)


def test_a_constraint_in_the_spec_is_added_and_the_attribute_stays_no_feature(tmp_path):
    spec = {"fairness": {"constraints": [{"attributes": ["region"], "metric": "EqualizedOdds", "maxDifference": 0.5}]}}
    model = FairClassifier(**QUICK | {"max_difference": 0.3}, spec=spec)
    model.fit(X.assign(sex=SEX), Y, sensitive_features=SEX).save(tmp_path)
    assert [each.limit for each in model.result_.evidence.audit.constraints] == [0.3, 0.5]
    assert not {"sex", "region"} & set(FairModel.load(tmp_path).columns)


def test_a_refused_model_raises_with_its_evidence_and_leaves_no_earlier_one(fitted):
    model = pickle.loads(pickle.dumps(fitted)).set_params(spec={"search": {"strategy": "Never"}})
    with pytest.raises(ModelRefused, match="NoFairModel") as raised:
        model.fit(X, Y, sensitive_features=SEX)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.reason, error.evidence.trials.search) == ("NoFairModel", 1)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize(
    ("settings", "groups", "words"),
    [
        (QUICK, None, "needs sensitive_features"),
        (QUICK, "sex", "a value for each row"),
        ({}, SEX, "exactly one of"),
        ({"min_ratio": 0.8}, SEX, "favorable_label"),
        (QUICK, SEX[1:], "inconsistent"),
        ({"max_difference": 0.001}, SEX, "too few"),
    ],
)
def test_what_must_change_is_named(settings, groups, words):
    with pytest.raises(ValueError, match=words):
        FairClassifier(**settings).fit(X, Y, sensitive_features=groups)
