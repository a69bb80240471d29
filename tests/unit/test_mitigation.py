import numpy as np
import pandas as pd
import pytest
from fairlearn import reductions
from sklearn.ensemble import ExtraTreesClassifier, RandomForestRegressor

from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.learners.base import Recipe
from fairautoml_trainer.learners.forests import export_forest
from fairautoml_trainer.mitigation import MITIGATIONS
from fairautoml_trainer.mitigation.group_thresholds import a_quarter_of_each
from fairautoml_trainer.mitigation.inequalities import Inequalities
from fairautoml_trainer.serving.by_group import repair
from specs import GROUP_LOSS, RATIO
from tables import loans, prepared, small_config, validate_on
from testbed.manifests import PARITY

FRAME = loans(40_000, advantage=1.8)
FAIRNESS = {"margin": "None", "minimumVerdict": "Inconclusive", "attributesAtPrediction": "Allow"}
ODDS, OPPORTUNITY, FALSE_POSITIVES = (
    PARITY | {"metric": metric, "maxDifference": 0.03}
    for metric in ("EqualizedOdds", "EqualOpportunity", "FalsePositiveRateParity")
)
MULTICLASS = "MulticlassClassification"


def recipe_for(frame=FRAME, learner="LightGBM", **changes):
    problem = prepared(frame, fairness=FAIRNESS, **changes).problem
    return Recipe(LEARNERS[learner](), small_config(learner, problem), problem, seed=0)


def check_it_meets_its_aim(mitigation, recipe):
    """On the rows that the method takes the gap from. How that carries over to new rows is the audit's to say."""
    problem, train = recipe.problem, recipe.problem.train
    rows = {
        "ExponentiatedGradient": train,
        "GridSearch": problem.validation,
        "GroupThresholds": train.take(a_quarter_of_each(2 * train.groups[0] + train.y)),
    }[mitigation]
    predictor = MITIGATIONS[mitigation](recipe)
    before, after = (
        problem.fair(rows, model.predict(rows.rows)).violation for model in (recipe.fit_plain(), predictor)
    )
    assert before > 0.3
    assert after <= (0.2 if predictor.is_randomized else 0)  # a lottery meets its aim only on average
    assert validate_on(problem, predictor).useful


@pytest.mark.parametrize(
    ("mitigation", "changes"),
    [
        *[("ExponentiatedGradient", {"constraints": [each]}) for each in (PARITY, ODDS, OPPORTUNITY, RATIO)],
        ("ExponentiatedGradient", {"constraints": [RATIO], "data": {"favorableLabel": "refuse"}}),
        ("ExponentiatedGradient", {"constraints": [PARITY, PARITY | {"attributes": ["region"]}]}),
        ("ExponentiatedGradient", {"constraints": [PARITY | {"attributes": ["sex", "region"], "maxDifference": 0.2}]}),
        ("ExponentiatedGradient", {"search": {"loss": "BalancedError"}}),
        ("ExponentiatedGradient", {"task": MULTICLASS}),
        ("ExponentiatedGradient", {"task": MULTICLASS, "data": {"positiveLabel": "top"}}),
        *[("GridSearch", {"constraints": [each]}) for each in (PARITY, ODDS, RATIO)],
        ("GridSearch", {"task": MULTICLASS, "data": {"positiveLabel": "top"}}),
        *[("GroupThresholds", {"constraints": [each]}) for each in (PARITY, ODDS, OPPORTUNITY)],
        ("GroupThresholds", {"constraints": [FALSE_POSITIVES], "data": {"positiveLabel": "refuse"}}),
    ],
)
def test_a_mitigation_brings_an_unfair_model_to_its_aim(mitigation, changes):
    check_it_meets_its_aim(mitigation, recipe_for(**changes))


@pytest.mark.parametrize("mitigation", ["ExponentiatedGradient", "GridSearch"])
@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_the_worst_groups_loss_comes_down_on_a_target_of_any_range(mitigation, scale):
    """The small group's target has the opposite slope, and nothing tells the groups apart."""
    minority = FRAME.age < 30
    frame = FRAME.assign(sex=minority, amount=scale * (500 + np.where(minority, -1, 1) * FRAME.income))
    limit = GROUP_LOSS | {"maxLoss": 1.6 * scale**2}
    recipe = recipe_for(frame, task="Regression", constraints=[limit], data={"exclude": ["age"]})
    check_it_meets_its_aim(mitigation, recipe)


@pytest.mark.parametrize(
    ("constraint", "moment"),
    [
        (PARITY, reductions.DemographicParity(difference_bound=0.05)),
        (ODDS, reductions.EqualizedOdds(difference_bound=0.015)),
        (RATIO, reductions.DemographicParity(ratio_bound=np.sqrt(0.8))),
    ],
)
def test_our_inequalities_and_row_weights_are_fairlearns(constraint, moment):
    recipe = recipe_for(loans(), constraints=[constraint])
    train, ours = recipe.problem.train, Inequalities(recipe.problem)
    moment.load_data(train.x, train.y, sensitive_features=train.groups[0])
    decisions = recipe.fit_plain().predict(train.rows)
    left, theirs = ours.left_sides(decisions) - ours.bounds, moment.gamma(lambda _: decisions) - moment.bound()
    assert np.sort(left) == pytest.approx(np.sort(theirs))
    multipliers = np.linspace(0.1, 1, len(left))
    costs = ours.class_costs(multipliers)
    their_multipliers = pd.Series(multipliers[left.argsort()], theirs.sort_values().index)
    assert costs[:, 0] - costs[:, 1] == pytest.approx(2 * train.y - 1 + moment.signed_weights(their_multipliers))


def test_repair_evens_out_a_numeric_proxy_and_keeps_the_order_within_a_group():
    frame = FRAME.assign(income=FRAME.income + 1.5 * (FRAME.sex == "male")).drop(columns="club")
    recipe = recipe_for(frame)
    repaired, sample = MITIGATIONS["DisparateImpactRepair"](recipe), recipe.problem.validation
    assert validate_on(recipe.problem, recipe.fit_plain()).fairness.values[0] > 0.3
    assert validate_on(recipe.problem, repaired).fairness.values[0] < 0.06
    men, income = sample.groups[0] == 1, 2
    assert np.all(np.diff(repair(repaired.maps, sample.rows)[men, income][sample.x[men, income].argsort()]) >= 0)


def test_a_model_that_reads_groups_refuses_one_that_it_has_never_seen():
    data = prepared(fairness=FAIRNESS)
    model = data.model(MITIGATIONS["GroupThresholds"](recipe_for(loans())))
    rows = data.audit_set.frame
    assert list(model.predict(rows.assign(sex=rows.sex.str.title()))) == list(model.predict(rows))
    with pytest.raises(ValueError, match="never seen"):
        model.predict(rows.assign(sex="woman"))


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_an_exported_forest_scores_as_scikit_learn_does(classes):
    random = np.random.default_rng(0)
    x = random.normal(size=(600, 3)).round(1).astype(np.float32)
    y = (x[:, 0] > 0).astype(int) + (classes > 2) * 2 * (x[:, 1] > 0) * (x[:, 0] > 0)  # class 2 never occurs
    x[random.random(x.shape) < 0.1] = np.nan
    forest = (ExtraTreesClassifier if classes else RandomForestRegressor)(5, random_state=0).fit(x[:400], y[:400])
    scores = export_forest(forest, classes).score(x)
    if classes > 2:
        assert scores[:, [0, 1, 3]] == pytest.approx(forest.predict_proba(x), abs=1e-6)
    else:
        assert scores == pytest.approx(forest.predict_proba(x)[:, 1] if classes else forest.predict(x), abs=1e-6)
