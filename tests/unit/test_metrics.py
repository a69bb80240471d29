"""Our fast metrics and losses against fairlearn's and scikit-learn's, on random decisions."""

import numpy as np
import pytest
from fairlearn import metrics as fairlearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sklearn

from fairautoml_api.spec import ConstraintSpec
from fairautoml_trainer.fairness.constraint import Constraint
from fairautoml_trainer.fairness.limits import limit_of
from fairautoml_trainer.fairness.metrics import METRICS
from fairautoml_trainer.losses import LOSSES
from fairautoml_trainer.samples import Sample, Target

BINARY = Target(["no", "yes"], positive=1, favorable=1)
FAIRLEARNS = {
    ("DemographicParity", "maxDifference"): fairlearn.demographic_parity_difference,
    ("DemographicParity", "minRatio"): fairlearn.demographic_parity_ratio,
    ("EqualizedOdds", "maxDifference"): fairlearn.equalized_odds_difference,
    ("EqualizedOdds", "minRatio"): fairlearn.equalized_odds_ratio,
    ("EqualOpportunity", "maxDifference"): fairlearn.equal_opportunity_difference,
    ("EqualOpportunity", "minRatio"): fairlearn.equal_opportunity_ratio,
    ("FalsePositiveRateParity", "maxDifference"): fairlearn.false_positive_rate_difference,
    ("FalsePositiveRateParity", "minRatio"): fairlearn.false_positive_rate_ratio,
    ("BoundedGroupLoss", "maxLoss"): fairlearn.zero_one_loss_group_max,
}


@st.composite
def audits(draw, classes=2):
    """Labels, decisions and groups. Every group has every label, and the first group every mistake."""
    groups = draw(st.integers(2, 6))
    label = st.integers(0, classes - 1)
    rows = draw(st.lists(st.tuples(label, label, st.integers(0, groups - 1)), max_size=60))
    rows += [(y, draw(label), group) for y in range(classes) for group in range(groups)]
    rows += [(y, decision, 0) for y in range(classes) for decision in range(classes)]
    return np.array(rows).T


def ours(metric, limit, loss, y, decisions, groups):
    """With some rows of a blank group added, which must make no difference."""
    spec, count = ConstraintSpec.model_validate({"attributes": ["a"], "metric": metric, limit: 0.5}), groups.max() + 1
    names = [*map(str, range(count)), "(blank)"]
    constraint = Constraint(0, "c", metric, METRICS[metric](spec, loss), names, count, limit_of(spec), limit_of(spec))
    sample = Sample(np.empty((len(y) + 2, 0)), np.append(y, [0, 1]), [np.append(groups, [count, count])])
    decisions = np.append(decisions, [1, 0])
    audited = constraint.judge(constraint.estimates(sample, decisions), len(constraint.comparisons))
    assert audited.lower <= audited.value <= audited.upper
    assert audited.value == constraint.assess(constraint.means(sample, decisions))[0]
    return audited.value


@pytest.mark.parametrize(("metric", "limit"), FAIRLEARNS)
@given(audits())
def test_a_metric_equals_fairlearns(metric, limit, audit):
    y, decisions, groups = audit
    expected = FAIRLEARNS[metric, limit](y, decisions, sensitive_features=groups)
    assert ours(metric, limit, LOSSES["Error"](BINARY), *audit) == pytest.approx(expected)


@given(audits())
def test_a_ratio_of_selection_rates_is_taken_on_the_favorable_label(audit):
    y, decisions, groups = audit
    expected = fairlearn.demographic_parity_ratio(1 - y, 1 - decisions, sensitive_features=groups)
    loss = LOSSES["Error"](Target(["no", "yes"], positive=1, favorable=0))
    assert ours("DemographicParity", "minRatio", loss, *audit) == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["DemographicParity", "EqualizedOdds"])
@given(audits(classes=3))
def test_a_multiclass_constraint_covers_the_positive_label_or_else_every_class(metric, audit):
    y, decisions, groups = audit
    each = [FAIRLEARNS[metric, "maxDifference"](y == c, decisions == c, sensitive_features=groups) for c in range(3)]
    for positive, expected in ((2, each[2]), (None, max(each))):
        loss = LOSSES["Error"](Target(list("abc"), positive, positive))
        assert ours(metric, "maxDifference", loss, *audit) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "theirs"), [("MSE", sklearn.mean_squared_error), ("MAE", sklearn.mean_absolute_error)]
)
@given(audits(classes=4))
def test_regression_losses_overall_and_in_the_worst_group(name, theirs, audit):
    y, decisions, groups = 1000.5 * audit[0], 999.0 * audit[1], audit[2]
    frame = fairlearn.MetricFrame(metrics=theirs, y_true=y, y_pred=decisions, sensitive_features=groups)
    assert LOSSES[name](Target())(Sample(None, y, []), decisions) == pytest.approx(frame.overall)
    assert ours("BoundedGroupLoss", "maxLoss", LOSSES[name](Target()), y, decisions, groups) == pytest.approx(
        frame.group_max()
    )


@given(st.sampled_from([2, 3]).flatmap(audits))
def test_classification_losses_equal_scikit_learns(audit):
    y, decisions, _ = audit
    target = BINARY if y.max() == 1 else Target(list("abc"))
    scores = {
        "Error": sklearn.accuracy_score(y, decisions),
        "BalancedError": sklearn.balanced_accuracy_score(y, decisions),
        "OneMinusF1": sklearn.f1_score(y, decisions, average="binary" if target is BINARY else "macro"),
    }
    assert {name: 1 - LOSSES[name](target)(Sample(None, y, []), decisions) for name in scores} == pytest.approx(scores)
