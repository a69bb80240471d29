import numpy as np
import pytest

from fairautoml_api.status import ConstraintResult, Spend, Trials
from fairautoml_trainer.audit.evidence import Audit, DataFacts, Evidence
from fairautoml_trainer.audit.gate import refusal
from fairautoml_trainer.audit.groups import caveats, group_results
from fairautoml_trainer.fairness.estimates import Estimates, estimate
from fairautoml_trainer.fairness.limits import MaxDifference, MaxLoss, MinRatio
from fairautoml_trainer.samples import Sample
from tables import job, loans, prepared
from testbed.manifests import PARITY


def verdict(limit, estimates):
    return limit.verdict(limit.value(estimates.means), *limit.interval(estimates, 1))


def rates(*means, size=2000):
    return Estimates(np.array(means), np.full(len(means), float(size)))


def test_the_interval_of_a_difference_is_newcombes():
    """56/70 against 48/80, the worked example of Newcombe (1998), method 10."""
    estimates = Estimates(np.array([56 / 70, 48 / 80]), np.array([70.0, 80.0]))
    assert MaxDifference(0.1).interval(estimates, 1) == pytest.approx((0.0524, 0.3339), abs=1e-4)


@pytest.mark.parametrize(
    ("limit", "means", "expected"),
    [
        (MaxDifference(0.05), (0.30, 0.31), "Confirmed"),
        (MaxDifference(0.05), (0.30, 0.35), "Passed"),
        (MaxDifference(0.05), (0.30, 0.36), "Inconclusive"),
        (MaxDifference(0.05), (0.30, 0.31, 0.42), "Failed"),
        (MinRatio(0.8), (0.30, 0.31), "Confirmed"),
        (MinRatio(0.8), (0.32, 0.40), "Passed"),
        (MinRatio(0.8), (0.30, 0.39), "Inconclusive"),
        (MinRatio(0.8), (0.0, 0.40), "Failed"),
        (MaxLoss(0.2), (0.10, 0.15), "Confirmed"),
        (MaxLoss(0.2), (0.10, 0.21), "Inconclusive"),
        (MaxLoss(0.2), (0.10, 0.25), "Failed"),
    ],
)
def test_a_verdict_says_how_the_interval_stands_to_the_limit(limit, means, expected):
    assert verdict(limit, rates(*means)) == expected


@pytest.mark.parametrize("limit", [MaxDifference(0.05), MinRatio(0.8)])
def test_rates_of_zero_in_few_rows_confirm_nothing(limit):
    assert verdict(limit, rates(0.0, 0.0, size=30)) == "Passed"


def evidence(verdict="Passed", loss=0.2, **changes):
    result = ConstraintResult(name="gap", value=0.04, lower=0.02, upper=0.06, max_difference=0.05, verdict="Confirmed")
    constraints = [result, result.model_copy(update={"verdict": verdict})]
    facts = DataFacts.model_construct()
    audit = Audit.model_construct(loss=loss, constant_loss=0.3, constraints=constraints)
    found = Evidence(data=facts, loss_name="Error", trials=Trials(), spend=Spend(), search_seconds=1, audit=audit)
    return found.model_copy(update=changes)


@pytest.mark.parametrize(
    ("found", "minimum", "reason"),
    [
        (evidence("Passed"), "Passed", None),
        (evidence("Passed"), "Confirmed", "AuditFailed"),
        (evidence("Inconclusive"), "Passed", "AuditFailed"),
        (evidence("Inconclusive"), "Inconclusive", None),
        (evidence("Failed"), "Inconclusive", "AuditFailed"),
        (evidence("Confirmed", loss=0.3), "Passed", "NoUsefulModel"),
        (evidence(audit=None), "Passed", "NoUsefulModel"),
        (evidence(audit=None, nearest_miss="gap 0.2"), "Passed", "NoFairModel"),
    ],
)
def test_the_gate_goes_by_the_worst_constraint_and_refuses_constant_models(found, minimum, reason):
    assert (refusal(found, job(fairness={"minimumVerdict": minimum}).spec.fairness) or [None])[0] == reason


def test_a_model_is_useful_only_if_it_clearly_beats_the_best_constant():
    problem = prepared().problem
    sample, loss = problem.validation, problem.loss
    decisions = loss.best_constant(sample)
    misses = np.flatnonzero(decisions != sample.y)
    decisions[misses[:3]] = sample.y[misses[:3]]
    assert not loss.is_useful(sample, decisions)
    decisions[misses[:5]] = sample.y[misses[:5]]
    assert loss.is_useful(sample, decisions)


def test_among_several_classes_giving_the_constrained_label_to_nobody_is_not_useful():
    problem = prepared(task="MulticlassClassification", data={"positiveLabel": "top"}).problem
    sample, top = problem.validation, problem.target.positive
    assert problem.loss.is_useful(sample, sample.y)
    assert not problem.loss.is_useful(sample, np.where(sample.y == top, 0, sample.y))


def test_one_persons_many_rows_are_worth_one_row():
    rows = np.zeros(500, dtype=np.int64)
    assert estimate(np.arange(500.0) % 2, rows, 1, Sample(None, rows, [], people=rows), is_rate=True).sizes == [1]


def test_a_limit_that_cannot_bind_is_pointed_out_with_the_ratio():
    data = prepared()
    sample, (constraint,) = data.audit_set.sample, data.problem.constraints
    decisions = (np.arange(len(sample)) % 25 == 0) & (sample.groups[0] == 1)
    (note,) = caveats(constraint, sample, decisions)
    assert "cannot bind" in note
    assert "ratio between groups is 0.00" in note
    assert "0 in every group" in next(caveats(constraint, sample, np.zeros(len(sample))))
    assert not list(caveats(constraint, sample, sample.y))


def test_the_rate_of_a_tiny_group_is_hidden():
    frame = loans()
    frame.loc[:19, "sex"] = "other"
    data = prepared(frame, constraints=[PARITY | {"unconstrainedGroups": ["other"]}])
    results = list(group_results(data.problem.constraints[0], data.audit_set.sample, data.audit_set.sample.y, 2))
    assert [(r.group, r.value is None) for r in results] == [("female", False), ("male", False), ("other", True)]
    assert "does not cover 'other'" in next(
        caveats(data.problem.constraints[0], data.audit_set.sample, data.audit_set.sample.y)
    )
