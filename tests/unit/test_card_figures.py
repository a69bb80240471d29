import json

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics

from fairautoml_trainer.audit.answers import decisions_of
from fairautoml_trainer.audit.card.features import importances
from fairautoml_trainer.audit.card.groups import breakdowns
from fairautoml_trainer.audit.card.proxies import proxies
from fairautoml_trainer.audit.card.schema import json_schema
from fairautoml_trainer.samples import Predictions, Target
from tables import judged, loans, prepared
from testbed.manifests import PARITY
from testbed.programs import ROOT


def figures(rule, plain_rule=None, frame=None, **changes):
    unseen = prepared(frame, **changes).audit_set
    decisions = [each and Predictions(np.asarray(each(unseen.frame), dtype=int)) for each in (rule, plain_rule)]
    return (
        unseen,
        decisions[0].decisions,
        [{group.name: group for group in each.groups} for each in breakdowns(unseen, *decisions)],
    )


def test_each_groups_rates_are_fairlearns():
    unseen, decisions, (_, _, both) = figures(lambda rows: rows.income > 0, fairness={"reportedAttributes": ["region"]})
    measures = {
        name: getattr(metrics, name) for name in ("selection_rate", "true_positive_rate", "false_positive_rate")
    }
    theirs = metrics.MetricFrame(
        metrics=measures, y_true=unseen.sample.y, y_pred=decisions, sensitive_features=unseen.frame[["sex", "region"]]
    ).by_group
    assert len(both) == 6
    for key, row in theirs.iterrows():
        own = both[" & ".join(key)].model
        assert [getattr(own, name).value for name in measures] == pytest.approx(row.tolist())
        assert own.impact_ratio.value == pytest.approx(row.selection_rate / theirs.selection_rate.max())
        assert own.impact_ratio.lower <= own.impact_ratio.value <= own.impact_ratio.upper


@pytest.mark.parametrize(("favorable", "effects"), [("grant", ["Gained", "Lost"]), ("refuse", ["Lost", "Gained"])])
def test_who_gained_follows_the_favourable_label(favorable, effects):
    rules = lambda rows: rows.income > 0, lambda rows: rows.income + (rows.club == "rowing") > 0.5
    *_, (by_sex,) = figures(*rules, data={"favorableLabel": favorable})
    assert [by_sex[name].effect for name in ("female", "male")] == effects


def test_a_rate_is_hidden_by_the_people_behind_it_and_not_by_the_groups_rows():
    frame = loans().assign(person=lambda rows: rows.index.where(rows.index >= 200, rows.index // 20))
    frame.loc[:199, "sex"] = "other"
    constraints = [PARITY | {"unconstrainedGroups": ["other"], "maxDifference": 0.2}]
    *_, (by_sex,) = figures(
        lambda rows: rows.income > 0, frame=frame, constraints=constraints, data={"idColumn": "person"}
    )
    assert by_sex["other"].rows >= 10
    assert (by_sex["other"].constrained, by_sex["other"].model.selection_rate) == (False, None)


def test_a_value_that_few_people_have_is_never_named():
    frame = loans().assign(person=lambda rows: rows.index.where(rows.index >= 60, 0), faith="many")
    frame.loc[:59, ["faith", "club"]] = "secret"
    frame.loc[100, ["sex", "region"]] = "secret", "NA"
    constraint = PARITY | {"attributes": ["sex", "region"], "unconstrainedGroups": ["NA"], "maxDifference": 0.3}
    changes = {"data": {"idColumn": "person"}, "fairness": {"reportedAttributes": ["faith"]}}
    unseen = prepared(frame, constraints=[constraint], **changes).audit_set
    decisions = (unseen.frame.income > 0).to_numpy(dtype=int)
    assert "secret" not in repr(
        [judged(unseen, decisions), *breakdowns(unseen, Predictions(decisions), None), unseen.features]
    )


def test_a_limit_on_one_of_several_labels_says_that_it_leaves_the_favourable_one_free():
    unseen = prepared(task="MulticlassClassification", data={"positiveLabel": "mid", "favorableLabel": "top"}).audit_set
    assert "limits the label 'mid', and not the favourable 'top'" in judged(unseen, unseen.sample.y).notes[0]


@pytest.mark.parametrize(
    ("labels", "answers"),
    [
        ([True, False], [1, 0]),
        ([0, 1], [False, True]),
        (["no", "yes"], [0, 1]),
        ([2, 1], [2.0, 1.0]),
        ([1, 0], ["1", "0"]),
    ],
)
def test_answers_are_matched_to_labels_by_their_meaning(labels, answers):
    assert decisions_of(answers, Target(labels, positive=1), 2).tolist() == [0, 1]


@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Paris"])
@pytest.mark.parametrize("date_format", ["iso", "epoch"])
@pytest.mark.filterwarnings("ignore:.*epoch")
def test_a_date_is_the_same_number_after_json(zone, date_format):
    frame = loans().assign(day=pd.Series(pd.date_range("2024-01-01", periods=5, tz=zone).repeat(800)))
    feature = next(feature for feature in prepared(frame).audit_set.features if feature.name == "day")
    posted = pd.Series(json.loads(frame.day.to_json(orient="values", date_format=date_format)))
    assert np.array_equal(feature.encode(posted), feature.encode(frame.day))
    assert np.allclose(np.diff(np.unique(feature.encode(posted))), [1] * 4, atol=0.01)


def test_only_a_true_stand_in_is_listed_however_many_values_another_feature_has():
    unseen = prepared(loans(20_000).assign(branch=lambda rows: (rows.index % 400).map("b{}".format))).audit_set
    (proxy,) = proxies(unseen, ["branch", "club", "income", "region"])
    assert (proxy.feature, proxy.attribute, proxy.association) == ("club", "sex", pytest.approx(0.9, abs=0.02))


def test_the_drivers_are_the_features_that_the_rule_reads():
    unseen = prepared().audit_set

    def shuffled(name, order):
        income = unseen.frame.income.to_numpy()
        return (income[order] if name == "income" else income) > 0

    first, second = importances(unseen, ["age", "income"], shuffled)
    assert (first.feature, first.change, second.change) == ("income", pytest.approx(0.5, abs=0.05), 0)


def test_the_published_schema_is_current():
    assert (ROOT / "docs/model-card.schema.json").read_text(encoding="utf-8") == json_schema()
