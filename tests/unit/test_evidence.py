"""What a verdict rests on, and whether it is true of the population."""

from dataclasses import replace

import numpy as np
import pytest

from fairautoml_trainer.audit.card.page import page_of
from fairautoml_trainer.audit.gate import refusal
from fairautoml_trainer.learners.folds import Folds
from fairautoml_trainer.serving.linear import LinearDesign, LinearScorer
from fairautoml_trainer.serving.predictors import Classifier
from tables import job, loans, prepare, prepared
from testbed.manifests import PARITY
from trials import audit_of, audited, first_trial


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "CrossFitted"),
        ({"constraints": [PARITY | {"maxDifference": 0.5}]}, "Holdout"),
        ({"fairness": {"evidence": "Holdout"}}, "Holdout"),
        ({"fairness": {"margin": "None"}}, "Holdout"),
        ({"data": {"timeColumn": "age"}}, "Holdout"),
        ({"search": {"start": "LowCost"}}, "Holdout"),
        ({"search": {"mitigation": "GridSearch"}}, "Holdout"),
    ],
)
def test_other_rows_count_only_where_the_audits_are_too_few_and_nothing_insists_on_them(changes, expected):
    assert prepared(**changes).evidence == expected


def test_a_cross_fitted_verdict_counts_each_row_once_and_leaves_the_loss_to_the_audit_rows():
    result, sets = audited(frame := loans())
    audit, rows = result.evidence.audit, sets.audit_set.sample
    decisions = result.model.predictor.predict(rows.rows)
    (pooled,), (alone,) = audit.constraints, audit.holdout
    assert {group.group: group.rows for group in audit.groups} == dict(frame.sex.value_counts())
    assert (audit.loss, alone.value) == (sets.problem.loss(rows, decisions), *sets.problem.fair(rows, decisions).values)
    assert pooled.upper - pooled.value < (alone.upper - alone.value) * 0.6
    assert "The evidence is <b>CrossFitted</b>" in page_of(result.card)
    assert result.card.resolution[0].smallest_group_rows == (frame.sex == "female").sum()


def test_the_saved_models_members_give_the_decisions_that_the_search_measured():
    result, sets = audited(loans())
    folds = Folds.of(sets.problem)
    (trial,) = result.history.trials
    assert sets.problem.loss(folds.held_out, folds.predictions_of(result.model.predictor).decisions) == trial.loss


def test_a_model_of_other_folds_is_judged_on_the_audit_rows_alone():
    sets = prepared()
    findings = first_trial(
        replace(sets.problem, train=sets.problem.train.take(np.arange(len(sets.problem.train))[::-1]))
    )
    assert audit_of(job(), sets, findings).evidence.audit.evidence == "Holdout"


def test_audit_rows_that_show_failed_refuse_the_model_whatever_the_others_say():
    own = job(constraints=[PARITY | {"maxDifference": 0.3}], fairness={"minimumVerdict": "Inconclusive"})
    sets = prepare(loans(), own.spec)
    findings, rows = first_trial(sets.problem), sets.audit_set.sample
    (model,) = findings.predictors.values()
    by_decision = np.where(np.arange(len(rows)) % 3, rows.groups[0], model.predict(rows.rows))
    shifted = replace(sets, audit_set=replace(sets.audit_set, sample=replace(rows, groups=[by_decision])))
    evidence = audit_of(own, shifted, findings).evidence
    assert sets.evidence == "CrossFitted"
    assert (evidence.audit.verdict, evidence.audit.evidence) == ("Failed", "Holdout")
    assert refusal(evidence, own.spec.fairness)[0] == "AuditFailed"


@pytest.mark.parametrize(("verdict", "least_gap"), [("Passed", 0.03), ("Confirmed", 0.01)])
def test_over_many_small_samples_models_are_registered_and_truly_fair_with_little_slack_to_spare(verdict, least_gap):
    """The limit is four standard errors of all the rows, and under two of the audit's."""
    population, limit, gaps, registered = loans(40_000, seed=1000), 0.073, [], []
    changes = {"constraints": [PARITY | {"maxDifference": limit}], "fairness": {"minimumVerdict": verdict}}
    for seed in range(20):
        result, _ = audited(loans(3000, seed), **changes)
        registered.append(refusal(result.evidence, job(**changes).spec.fairness) is None)
        granted = population.assign(granted=result.model.predict(population) == "grant").groupby("sex").granted
        gaps.append(np.ptp(granted.mean()))
    assert np.mean(registered) >= 0.85
    assert np.mean(np.array(gaps)[registered] <= limit) >= 0.9
    assert np.mean(gaps) > least_gap


@pytest.mark.parametrize(("leanings", "expected"), [([0.2] * 5, "CrossFitted"), ([3.2, *[-0.55] * 4], "Holdout")])
def test_members_whose_gaps_cancel_out_do_not_vouch_for_their_average(leanings, expected):
    table = loans(6000).assign(club=lambda each: (each.club == "rowing") - 0.5)
    own = job(data={"exclude": ["age", "children", "region", "grade", "amount"]})
    findings = first_trial((sets := prepare(table, own.spec)).problem)
    design = LinearDesign([0, 0], np.zeros(2), np.ones(2))
    next(iter(findings.predictors.values())).members = [
        Classifier(LinearScorer(design, np.array([[each], [0], [1], [0]]), np.zeros(1), True)) for each in leanings
    ]
    audit = audit_of(own, sets, findings).evidence.audit
    assert (audit.evidence, audit.verdict != "Failed") == (expected, True)
