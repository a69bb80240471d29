"""A weight column: training, losses, gaps and intervals all speak of the people that the rows stand for."""

from dataclasses import replace

import numpy as np
import pytest
from fairlearn.metrics import demographic_parity_difference
from sklearn import metrics

from fairautoml_api.errors import JobError
from fairautoml_trainer.audit.card.groups import breakdowns
from fairautoml_trainer.fairness.estimates import estimate
from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.learners.base import Recipe
from fairautoml_trainer.mitigation import MITIGATIONS
from fairautoml_trainer.samples import Predictions, Sample
from tables import REACH_A_LIMIT, judged, loans, prepared, sizes_of, small_config, validate_on

LOANS = loans(12_000)
# The survey has too few women of low income, so the gap among the people is wider than among the rows.
SURVEY = LOANS.assign(weight=np.where((LOANS.sex == "female") & (LOANS.income < 0), 500, 100))
WEIGHTED = {"weightColumn": "weight"}


@pytest.mark.parametrize(
    ("loss", "reference"),
    [
        ("Error", metrics.accuracy_score),
        ("BalancedError", metrics.balanced_accuracy_score),
        ("OneMinusF1", metrics.f1_score),
    ],
)
def test_the_audit_and_the_card_agree_with_scikit_learn_and_fairlearn(loss, reference):
    result = prepared(SURVEY, data=WEIGHTED, search={"loss": loss})
    rows, y = result.audit_set.frame, result.audit_set.sample.y
    decisions, by = (rows.income.to_numpy() > 0.2) * 1, {"sample_weight": rows.weight}
    audit = judged(result.audit_set, decisions)
    gap = demographic_parity_difference(y, decisions, sensitive_features=rows.sex, **by)
    assert (audit.loss, audit.constraints[0].value) == pytest.approx((1 - reference(y, decisions, **by), gap))
    women, men = (
        group.model.selection_rate.value
        for group in next(breakdowns(result.audit_set, Predictions(decisions), None)).groups
    )
    assert men - women == pytest.approx(gap)
    assert "weight" not in [feature.name for feature in result.audit_set.features]


@pytest.mark.parametrize(
    ("loss", "reference"), [("MSE", metrics.mean_squared_error), ("MAE", metrics.mean_absolute_error)]
)
def test_regression_losses_are_weighted(loss, reference):
    cap = {"attributes": ["sex"], "metric": "BoundedGroupLoss", "maxLoss": 1e9}
    result = prepared(SURVEY, task="Regression", constraints=[cap], data=WEIGHTED, search={"loss": loss})
    rows, decisions = result.audit_set.frame, np.full(len(result.audit_set.sample), 50_000.0)
    assert judged(result.audit_set, decisions).loss == pytest.approx(
        reference(rows.amount, decisions, sample_weight=rows.weight)
    )


@pytest.mark.parametrize("learner", LEARNERS.built_in)
def test_every_learner_follows_the_weights(learner):
    problem = prepared(
        LOANS.assign(weight=np.where(LOANS.decision == "grant", 1, 9)), data=WEIGHTED, search={"loss": "Error"}
    ).problem
    unweighted = replace(problem, train=replace(problem.train, weights=None))
    fits = [
        Recipe(LEARNERS[learner](), small_config(learner, problem), each, 0).fit_plain()
        for each in (problem, unweighted)
    ]
    assert validate_on(problem, fits[0]).loss < 0.8 * validate_on(problem, fits[1]).loss


@pytest.mark.parametrize(
    ("mitigation", "learner"), [*((name, "XGBoost") for name in REACH_A_LIMIT), ("Lagrangian", "Linear")]
)
def test_every_mitigation_takes_a_weight_of_5_as_five_rows(mitigation, learner):
    problem = prepared(SURVEY, data=WEIGHTED, fairness={"attributesAtPrediction": "Allow", "margin": "None"}).problem

    def gap_with(change):
        given = replace(problem, train=change(problem.train), validation=change(problem.validation))
        is_grown = (mitigation, learner) == ("Lagrangian", "XGBoost")  # which takes more than a few rounds to settle
        config = LEARNERS[learner].known_good[0] if is_grown else small_config(learner, problem)
        recipe = Recipe(LEARNERS[learner](), config, given, 0)
        return validate_on(problem, MITIGATIONS[mitigation](recipe)).fairness.values[0]

    def repeated(sample):
        copies = np.rint(sample.weights / sample.weights.min()).astype(int)
        return replace(sample.take(np.repeat(np.arange(len(sample)), copies)), weights=None)

    weighted, unweighted = gap_with(lambda sample: sample), gap_with(lambda sample: replace(sample, weights=None))
    assert weighted == pytest.approx(gap_with(repeated), abs=0.04)
    assert weighted < unweighted - 0.04


@pytest.mark.parametrize("heavy", ["at random", "the rare outcome", "the usual outcome"])
@pytest.mark.parametrize("rows_each", [1, 4])
def test_intervals_cover_the_weighted_rate(heavy, rows_each):
    random, misses, people = np.random.default_rng(0), 0, np.repeat(np.arange(600), rows_each)
    factor = {"at random": 1, "the rare outcome": 6, "the usual outcome": 1 / 6}[heavy]
    truth = 0.1 * factor / (0.1 * factor + 0.9)
    for _ in range(600):
        values = (random.random(600) < 0.1) * 1.0
        weights = random.lognormal(sigma=0.7, size=600) * np.where(values, factor, 1)
        sample = Sample(None, people, [], people if rows_each > 1 else None, weights[people])
        lower, upper = estimate(values[people], 0 * people, 1, sample, is_rate=True).bounds(0.025)
        misses += not lower[0] <= truth <= upper[0]
    assert misses / 600 <= 0.07


def test_equal_weights_change_no_figure_and_new_weights_move_no_row():
    plain, equal, surveyed = prepared(LOANS), *(prepared(f, data=WEIGHTED) for f in (LOANS.assign(weight=7), SURVEY))
    decisions = (plain.audit_set.frame.income.to_numpy() > 0) * 1
    results = [judged(each.audit_set, decisions).constraints[0] for each in (plain, equal)]
    assert (results[0].value, results[0].upper) == pytest.approx((results[1].value, results[1].upper), abs=1e-4)
    assert set(surveyed.audit_set.frame.index) == set(plain.audit_set.frame.index)


def test_blank_attributes_count_by_their_weight():
    frame = LOANS.assign(sex=LOANS.sex.mask(LOANS.index % 10 == 0), weight=np.where(LOANS.index % 10, 1, 9))
    with pytest.raises(JobError, match="blank in 50%"):
        prepared(frame, data=WEIGHTED)


def test_rows_of_weight_0_are_left_out_and_counted():
    result = prepared(SURVEY.assign(weight=SURVEY.weight.mask(SURVEY.index < 5, 0)), data=WEIGHTED)
    assert (sum(sizes_of(result)), "5 rows of weight 0" in result.audit_set.notes[-1]) == (11_995, True)


@pytest.mark.parametrize(
    ("odd_one", "words"),
    [(-1, "negative in data row 4"), (np.nan, "blank in 1 rows"), (1e9, "as their weights count them")],
)
def test_weights_that_cannot_work_are_refused(odd_one, words):
    with pytest.raises(JobError, match=words):
        prepared(SURVEY.assign(weight=SURVEY.weight.mask(SURVEY.index == 3, odd_one)), data=WEIGHTED)
