from dataclasses import replace

import numpy as np
import pytest

from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.learners.base import Recipe, as_booster
from fairautoml_trainer.learners.folds import Folds
from fairautoml_trainer.learners.xgboost import XGBoost
from fairautoml_trainer.mitigation.lagrangian import refitting, solve
from fairautoml_trainer.search.executor import Evaluator
from fairautoml_trainer.search.history import Proposal
from specs import GROUP_LOSS, RATIO
from tables import loans, prepared, small_config, validate_on
from testbed.manifests import PARITY

FRAME = loans(12_000)
# Without a feature that tells of the region, its gap would be noise that no model can steer.
WITH_DIALECT = FRAME.assign(dialect=FRAME.region.mask(FRAME.index % 5 == 0, "standard"))
BOOSTERS = ["XGBoost", "LightGBM"]
ODDS, OPPORTUNITY = (PARITY | {"metric": name, "maxDifference": 0.04} for name in ("EqualizedOdds", "EqualOpportunity"))
FALSE_POSITIVES = PARITY | {"metric": "FalsePositiveRateParity", "maxDifference": 0.03}
MULTICLASS = "MulticlassClassification"


def recipe_for(learner, frame=FRAME, margin="None", **changes):
    problem = prepared(frame, fairness={"margin": margin, "minimumVerdict": "Inconclusive"}, **changes).problem
    booster = as_booster(LEARNERS[learner]())
    config = booster.known_good[0] if booster else small_config(learner, problem)
    if "max_features" in config:  # a forest that is fit enough to be unfair
        config |= {"max_leaves": 48, "max_features": 1.0}
    return Recipe(LEARNERS[learner](), config, problem, seed=0)


def steered(recipe, start=None):
    return solve(recipe, Folds.of(recipe.problem), start)


def check_it_meets_its_aim(recipe):
    step = steered(recipe)
    predictor = step.build()
    assert validate_on(recipe.problem, recipe.fit_plain()).fairness.violation > 0.1
    assert step.evaluation.fair
    assert validate_on(recipe.problem, predictor).loss == pytest.approx(step.evaluation.loss, rel=1e-5)
    assert validate_on(recipe.problem, predictor).fair
    assert not predictor.is_randomized
    assert not predictor.reads_groups
    return step


@pytest.mark.parametrize("learner", LEARNERS.built_in)
@pytest.mark.parametrize(
    "changes",
    [
        *[{"constraints": [each]} for each in (PARITY, ODDS, OPPORTUNITY, RATIO)],
        {"constraints": [FALSE_POSITIVES], "data": {"positiveLabel": "refuse"}},
        {"constraints": [RATIO], "data": {"favorableLabel": "refuse"}},
        {"constraints": [PARITY, PARITY | {"attributes": ["region"], "maxDifference": 0.05}], "frame": WITH_DIALECT},
        {"constraints": [PARITY | {"attributes": ["sex", "region"]}]},
        {"search": {"loss": "BalancedError"}},
        {"search": {"loss": "OneMinusF1"}},
        {"task": MULTICLASS},
        {"task": MULTICLASS, "data": {"positiveLabel": "top"}},
    ],
)
def test_it_brings_an_unfair_classifier_to_its_aim_on_held_out_rows(learner, changes):
    check_it_meets_its_aim(recipe_for(learner, **changes))


@pytest.mark.parametrize("learner", LEARNERS.built_in)
@pytest.mark.parametrize(("loss", "scale"), [("MSE", 1e-4), ("MSE", 1e4), ("MAE", 1.0)])
def test_the_worst_groups_loss_comes_down_on_a_target_of_any_range(learner, loss, scale):
    """The small group's target has the opposite slope, and nothing tells the groups apart."""
    minority = FRAME.age < 30
    frame = FRAME.assign(sex=minority, amount=scale * (500 + np.where(minority, -1, 1) * FRAME.income))
    limit = GROUP_LOSS | {"maxLoss": 1.7 * scale**2 if loss == "MSE" else 1.05}
    changes = {"constraints": [limit], "data": {"exclude": ["age", "grade", "decision"]}, "search": {"loss": loss}}
    check_it_meets_its_aim(recipe_for(learner, frame, task="Regression", **changes))


@pytest.mark.parametrize("learner", [*BOOSTERS, "Linear"])
def test_a_cap_just_within_reach_is_met_though_the_other_groups_loss_is_near_it_too(learner):
    """With no slope both groups lose 1 + 2 ** 2; the plain model gives the small one 6.6."""
    minority, noise = FRAME.age < 30, np.random.default_rng(1).normal(scale=2, size=len(FRAME))
    frame = FRAME.assign(sex=minority, amount=np.where(minority, -1, 1) * FRAME.income + 2 * FRAME.children + noise)
    changes = {"constraints": [GROUP_LOSS | {"maxLoss": 5.5}], "data": {"exclude": ["age", "grade", "decision"]}}
    check_it_meets_its_aim(recipe_for(learner, frame, task="Regression", **changes))


@pytest.mark.parametrize("learner", LEARNERS.built_in)
def test_the_worst_groups_error_rate_comes_down(learner):
    """The small group is granted from a higher income on, and nothing tells the groups apart."""
    minority = FRAME.age < 30
    frame = FRAME.assign(sex=minority, decision=np.where(FRAME.income > 1.15 * minority, "grant", "refuse"))
    frame["income"] += np.random.default_rng(0).normal(scale=0.3, size=len(frame))
    changes = {"constraints": [GROUP_LOSS | {"maxLoss": 0.22}], "data": {"exclude": ["age", "grade", "amount"]}}
    check_it_meets_its_aim(recipe_for(learner, frame, **changes))


@pytest.mark.parametrize("learner", BOOSTERS)
def test_it_holds_twenty_groups_at_once_where_the_features_give_both_label_and_group_away(learner):
    frame = loans(60_000)
    frame["band"] = frame.age // 4 % 10
    frame["income"] += 0.15 * frame.band
    frame["decision"] = np.where(frame.income + (frame.club == "rowing") > 1.2, "grant", "refuse")
    recipe = recipe_for(learner, frame, constraints=[PARITY | {"attributes": ["sex", "band"]}])
    step = check_it_meets_its_aim(replace(recipe, config=recipe.learner.known_good[-1]))  # the first has too few leaves
    rates = (frame.decision == "grant").groupby([frame.sex, frame.band]).transform("mean")
    assert (
        step.evaluation.loss < 1.1 * (rates - rates.median()).abs().mean()
    )  # one rate for all, by one who knows the groups


@pytest.mark.parametrize("learner", ["XGBoost", "LightGBM", "Linear"])
def test_it_gives_up_no_more_accuracy_than_the_limit_asks(learner):
    gaps = [
        steered(recipe_for(learner, data={"split": {"seed": seed}})).evaluation.fairness.values[0] for seed in range(4)
    ]
    assert 0.08 < np.mean(gaps) <= max(gaps) <= 0.1


@pytest.mark.parametrize("learner", BOOSTERS)
@pytest.mark.parametrize("margin", ["None", "Auto"])
def test_the_same_rows_give_the_same_model(learner, margin):
    first, second = (steered(recipe_for(learner, loans(), margin)).build() for _ in range(2))
    assert first == second


def test_the_last_trials_multipliers_make_the_first_refit_fair(monkeypatch):
    recipe = recipe_for("Linear")
    multipliers = steered(recipe).multipliers
    monkeypatch.setattr(refitting, "_MOST_FITS_UNTIL_FAIR", 1)
    assert [steered(recipe, start).evaluation.fair for start in (None, multipliers)] == [False, True]


@pytest.mark.parametrize("learner", BOOSTERS)
def test_features_that_say_nothing_give_a_useless_model_and_no_error(learner):
    frame = loans().assign(children=np.arange(4000) == 0)[["children", "sex", "decision", "grade", "amount"]]
    assert not steered(recipe_for(learner, frame)).evaluation.useful


@pytest.mark.parametrize("learner", BOOSTERS)
def test_a_plain_booster_stops_by_the_held_out_rows_and_trials_share_the_binned_rows(learner):
    recipe = recipe_for(learner)
    evaluate = Evaluator(recipe.problem, [learner], None, seed=0)
    slow, fast = (evaluate(Proposal(learner, recipe.config | {"learning_rate": rate})) for rate in (0.03, 0.3))
    assert fast.rounds < slow.rounds < 1000
    assert fast.evaluation == validate_on(recipe.problem, fast.predictor)
    assert fast.evaluation.fairness.over_limit > 1

    folds = Folds.of(recipe.problem)
    solve(recipe, folds)
    (binned,) = folds.parts[0].matrices.values()
    solve(replace(recipe, config=recipe.learner.known_good[1]), folds)
    assert [id(each) for each in folds.parts[0].matrices.values()] == [id(binned)]


@pytest.mark.parametrize("learner", BOOSTERS)
def test_native_categories_part_scattered_codes_in_one_split(learner):
    codes = np.random.default_rng(0).integers(0, 30, len(FRAME))
    frame = FRAME.assign(region=[f"r{code:02}" for code in codes], decision=np.where(codes % 2, "grant", "refuse"))
    recipe = recipe_for(learner, frame)
    one_tree = recipe.config | {"n_estimators": 1, "colsample_bytree": 1.0, "learning_rate": 1.0}
    losses = [
        steered(replace(recipe, config=one_tree | {"native_categories": on})).evaluation.loss for on in (True, False)
    ]
    assert losses[0] == 0 < losses[1]


def test_a_boosters_subclass_with_a_fit_of_its_own_is_trained_through_that():
    class Own(XGBoost):
        def fit(self, config, data):
            return super().fit(config | {"max_leaves": 2}, data)

    assert as_booster(XGBoost())
    assert as_booster(Own()) is None
