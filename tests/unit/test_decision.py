"""The user's decision is the one that is aimed at, judged and made; and the probabilities are true."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import log_loss, roc_auc_score

from fairautoml_api.errors import JobError
from fairautoml_trainer.audit.card.page import page_of
from fairautoml_trainer.audit.judging import Observations, judge
from fairautoml_trainer.calibration import fit_rising_map
from fairautoml_trainer.learners.evaluation import evaluate
from fairautoml_trainer.losses import LogLoss, OneMinusAUC
from fairautoml_trainer.samples import Predictions, Sample, Target, mean_and_error
from tables import job, loans, prepare, prepared
from testbed.manifests import PARITY
from trials import PLAIN, audited, by

NEW = loans(40_000, seed=1)
RATIO = {"attributes": ["sex"], "metric": "DemographicParity", "minRatio": 0.8}
LOOSE = [PARITY | {"maxDifference": 0.7}]
REFUSAL_IS_POSITIVE = {"positiveLabel": "refuse", "favorableLabel": "grant"}


def ratio(approved):
    rates = NEW.assign(approved=approved).groupby("sex").approved.mean()
    return rates.min() / rates.max()


def calibration_error(chances, truth):
    tenths = np.array_split(np.argsort(chances, kind="stable"), 10)
    return np.mean([abs(chances[rows].mean() - np.asarray(truth)[rows].mean()) for rows in tenths])


@pytest.mark.parametrize(
    ("rate", "learner", "data"),
    [(0.2, "XGBoost", {}), (0.7, "XGBoost", REFUSAL_IS_POSITIVE), (0.3, "LightGBM", {}), (0.3, "Linear", {})],
)
def test_new_applicants_are_approved_at_the_rate_and_within_the_limit(rate, learner, data):
    result, _ = audited(loans(12_000), by(learner), decision={"favorableRate": rate}, constraints=[RATIO], data=data)
    approved = result.model.predict(NEW) == "grant"
    assert approved.mean() == pytest.approx(rate, abs=0.012)
    assert 0.8 <= ratio(approved) < 0.97
    assert (result.card.decision.passed, result.evidence.loss_name) == (True, "LogLoss")
    is_positive = result.model.predict(NEW, {"score": True}) > 0.5
    assert (is_positive == approved).all() if not data else (is_positive != approved).all()
    assert f"(the spec asks for {rate:.0%})" in page_of(result.card)


@pytest.mark.parametrize(
    ("fields", "threshold"),
    [
        ({"decision": {"threshold": 0.7}}, 0.7),
        ({"decision": {"costs": {"falsePositive": 1, "falseNegative": 4}}}, 0.2),
        ({"search": {"loss": "OneMinusAUC"}}, 0.5),
    ],
)
def test_a_threshold_is_on_the_probability_that_the_model_gives(fields, threshold):
    result, _ = audited(loans(20_000), **fields)
    approved, chances = result.model.predict(NEW) == "grant", result.model.predict(NEW, {"probability": True})
    assert (approved == (chances > threshold)).all()
    assert result.evidence.audit.cut_off.threshold == pytest.approx(threshold)
    assert (NEW.decision[abs(chances - threshold) < 0.05] == "grant").mean() == pytest.approx(threshold, abs=0.05)
    assert np.ptp(NEW.assign(approved=approved).groupby("sex").approved.mean()) <= PARITY["maxDifference"]


def test_a_range_holds_at_rates_where_one_cut_off_does_not():
    def worst(**decision):
        result, _ = audited(loans(12_000), decision={"favorableRate": 0.7} | decision, constraints=[RATIO])
        chances = result.model.predict(NEW, {"probability": True})
        return result, min(ratio(chances > np.quantile(chances, 1 - rate)) for rate in np.arange(0.3, 0.701, 0.005))

    (_, alone), (result, across) = worst(), worst(range=[0.3, 0.7])
    assert alone < 0.8 <= across
    audit = result.evidence.audit
    assert [each.favorable_rate for each in audit.range] == pytest.approx(np.arange(30, 71) / 100)
    assert audit.constraints[0].value <= min(each.constraints[0].value for each in audit.range)
    assert "every favourable rate from 30% to 70%" in page_of(result.card)


def test_the_intervals_of_a_range_cover_every_rate_at_once_and_the_verdict_is_of_the_worst():
    policy = prepared(decision={"favorableRate": 0.5, "range": [0.2, 0.8]}).audit_set.policy
    random = np.random.default_rng(0)

    def audit(rows):
        groups = random.integers(2, size=rows)
        scores = random.normal(size=rows) * (1 + 0.6 * groups)  # no gap at the median, and 0.14 at both ends
        predictions = Predictions((scores > 0) * 1, scores, 1 / (1 + np.exp(-scores)))
        return judge(Observations(Sample(np.empty((rows, 0)), groups, [groups]), predictions), policy)

    truth, audits = audit(300_000), [audit(1500) for _ in range(60)]
    assert (truth.verdict, truth.range[30].constraints[0].verdict) == ("Failed", "Confirmed")
    covers = [
        all(
            own.constraints[0].lower <= true.constraints[0].value <= own.constraints[0].upper
            for own, true in zip(each.range, truth.range, strict=True)
        )
        for each in audits
    ]
    assert np.mean(covers) >= 0.95
    assert not any(each.verdict == "Confirmed" for each in audits)


def test_a_model_whose_ties_miss_the_rate_is_of_no_use_unless_the_rows_are_alike():
    problem = prepared(decision={"favorableRate": 0.7}).problem
    rows = problem.held_out
    fine = rows.y + np.random.default_rng(0).normal(size=len(rows))
    useful = (evaluate(problem, rows, problem.predictions(rows, each)).useful for each in (fine, (fine > 0.5) * 1.0))
    assert list(useful) == [True, False]

    coarse = loans().assign(income=lambda each: each.income.round(), key=lambda each: "a" + each.index.astype(str))
    data = {"exclude": ["age", "children", "region", "club", "grade", "amount"], "idColumn": "key"}
    result, _ = audited(coarse, decision={"favorableRate": 0.6}, data=data, constraints=LOOSE)
    assert result.evidence.audit.cut_off.rate == pytest.approx((coarse.income >= 0).mean(), abs=0.04)


def test_a_threshold_that_nobody_is_over_gives_no_model():
    noisy = loans().assign(decision=lambda each: each.decision.where(each.index % 3 > 0, "refuse"))
    assert audited(noisy, decision={"threshold": 0.95})[0].card.decision.reason == "NoUsefulModel"


def test_a_rate_needs_to_know_which_label_is_favourable():
    table = loans().assign(decision=lambda each: (each.decision == "grant") * 1)
    with pytest.raises(JobError, match=r"A favourable rate .* set data\.favorableLabel"):
        prepare(table, job(data={"positiveLabel": None}, decision={"favorableRate": 0.5}).spec)


def test_a_rate_is_of_the_people_that_the_rows_stand_for():
    weigh = {"weight": lambda each: np.where(each.income > 0, 1.0, 4.0)}
    fields = {"decision": {"favorableRate": 0.3}, "data": {"weightColumn": "weight"}, "constraints": LOOSE}
    model = audited(loans(12_000).assign(**weigh), PLAIN, **fields)[0].model
    weights, chances = NEW.assign(**weigh).weight, model.predict(NEW, {"probability": True})
    assert np.average(model.predict(NEW) == "grant", weights=weights) == pytest.approx(0.3, abs=0.015)
    assert np.average(chances - (NEW.decision == "grant"), weights=weights) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("fields", [{"search": {"loss": "BalancedError"}}, {"decision": {"favorableRate": 0.3}}])
def test_probabilities_are_true_where_scores_are_not_and_rise_with_them(fields):
    def rare(table):
        return table.assign(decision=np.where(table.grade.eq("top") & (table.age % 2 == 0), "grant", "refuse"))

    model, truth = audited(rare(loans(12_000)), **fields)[0].model, rare(NEW).decision == "grant"
    scores, chances = (model.predict(NEW, {name: True}) for name in ("score", "probability"))
    assert calibration_error(chances, truth) < 0.015 < 0.05 < calibration_error(scores, truth)
    assert (np.diff(chances[np.argsort(scores)]) >= 0).all()
    assert roc_auc_score(truth, chances) == pytest.approx(roc_auc_score(truth, scores), abs=1e-6)


def test_several_classes_have_true_probabilities_too():
    fields = {"task": "MulticlassClassification", "search": {"loss": "BalancedError"}, "constraints": LOOSE}
    chances = audited(loans(8000), **fields)[0].model.predict(NEW, {"probability": True})
    assert np.allclose(chances.sum(axis=1), 1)
    assert all(calibration_error(chances[label].to_numpy(), NEW.grade == label) < 0.03 for label in chances)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(-30, 30, width=16), st.booleans()), min_size=2, max_size=200))
def test_any_calibrator_rises_and_can_be_undone(pairs):
    log_odds, y = (np.array(each, kind) for each, kind in zip(zip(*pairs, strict=True), (float, int), strict=True))
    fitted = fit_rising_map(Sample(np.empty((len(y), 0)), y, []), log_odds)
    assert (np.diff(fitted.knots) > 0).all()
    assert (np.diff(fitted.values) > 0).all()
    if 0.001 < (middle := fitted.at(np.zeros(1))[0]) < 0.999:
        assert fitted.log_odds_at(middle) == pytest.approx(0, abs=1e-6)


def test_the_losses_of_probabilities_are_scikit_learns_and_know_their_error():
    random, target = np.random.default_rng(0), Target([0, 1], 1)

    def draw():
        chances = random.integers(1, 20, 500) / 20
        return Sample(np.empty((500, 0)), (random.random(500) < chances) * 1, [], None, random.random(500)), chances

    rows, chances = draw()
    assert LogLoss(target)(rows, chances) == pytest.approx(log_loss(rows.y, chances, sample_weight=rows.weights))
    auc = roc_auc_score(rows.y, chances, sample_weight=rows.weights)
    assert OneMinusAUC(target)(rows, chances) == pytest.approx(1 - auc)
    losses, errors = np.array(
        [mean_and_error(OneMinusAUC(target).terms(*own), own[0]) for own in (draw() for _ in range(300))]
    ).T
    assert errors.mean() == pytest.approx(losses.std(), rel=0.15)


@pytest.mark.parametrize(
    ("task", "expected"),
    [("BinaryClassification", "It says nothing of any other cut-off"), ("MulticlassClassification", "own answers")],
)
def test_a_card_without_a_decision_says_what_its_verdict_is_for(task, expected):
    assert expected in page_of(audited(loans(), task=task, constraints=LOOSE)[0].card)


def test_a_rate_is_of_all_applicants_even_where_only_the_approved_have_an_outcome():
    table = loans(8000).assign(decision=lambda each: each.decision.where(each.income > -0.4))
    opportunity = [PARITY | {"metric": "EqualOpportunity", "maxDifference": 0.2}]
    model = audited(table, decision={"favorableRate": 0.4}, constraints=opportunity)[0].model
    assert (model.predict(NEW) == "grant").mean() == pytest.approx(0.4, abs=0.02)
