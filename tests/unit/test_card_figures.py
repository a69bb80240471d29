import json

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics
from sklearn.metrics import roc_auc_score

from fairautoml_trainer.audit.answers import decisions_of
from fairautoml_trainer.audit.card import summary
from fairautoml_trainer.audit.card.features import importances
from fairautoml_trainer.audit.card.groups import breakdowns
from fairautoml_trainer.audit.card.proxies import joint_proxies, proxies
from fairautoml_trainer.audit.card.schema import json_schema
from fairautoml_trainer.samples import Predictions, Target
from tables import judged, loans, prepared
from testbed.manifests import PARITY
from testbed.programs import ROOT
from trials import audited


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


def test_a_hidden_rate_is_not_a_total_less_the_shown_ones():
    frame = loans()
    frame.loc[:24, "sex"] = None
    unseen, worked_out = prepared(frame).audit_set, []
    for threshold in np.linspace(-0.6, 0.6, 20):
        decisions = (unseen.frame.income > threshold).to_numpy(dtype=int)
        (table,), audit = breakdowns(unseen, Predictions(decisions), None), judged(unseen, decisions)
        truth, total = decisions[unseen.frame.sex.isna()].sum(), audit.cut_off.rate * len(decisions)
        assert (table.groups[2].rows > 0, table.groups[2].model.selection_rate) == (True, None)
        on_the_card = sum(each.model.selection_rate.value * each.rows for each in table.groups[:2])
        in_the_evidence = sum(each.value * each.rows for each in audit.groups[:2])
        worked_out += [round(total - shown) == truth for shown in (on_the_card, in_the_evidence)]
        assert table.groups[0].model.selection_rate.value == pytest.approx(
            decisions[unseen.frame.sex == "female"].mean(), abs=0.012
        )
    assert np.mean(worked_out) < 0.4


def test_proxies_are_of_the_people_that_the_rows_stand_for():
    frame = loans(20_000)
    is_typical = (frame.club == "rowing") == (frame.sex == "male")
    unseen = prepared(
        frame.assign(weight=np.where(is_typical, 1, 6)),
        data={"weightColumn": "weight"},
        constraints=[PARITY | {"maxDifference": 0.3}],
    ).audit_set
    assert proxies(unseen, ["club"])[0].association == pytest.approx(0.52, abs=0.06)


def test_features_that_only_together_give_an_attribute_away_are_flagged():
    frame, random = loans(12_000).drop(columns="club"), np.random.default_rng(0)
    frame["first"] = random.normal(size=len(frame)).round(2)
    frame["second"] = (frame["first"] + (frame.sex == "male") + 0.1 * random.normal(size=len(frame))).round(2)
    result, sets = audited(frame, constraints=[PARITY | {"maxDifference": 0.3}])
    assert max(each.association for each in result.card.proxies) < 0.5
    (flag,) = (each for each in summary.red_flags(result.card) if "give 'sex' away" in each)
    assert ("'first'" in flag, "'second'" in flag, "'age'" in flag) == (True, True, False)
    assert next(joint_proxies(sets.audit_set, ["age", "income"])).auc < 0.6


def test_a_proxy_that_mitigation_leans_on_against_the_data_is_flagged():
    frame, random = loans(12_000, advantage=0), np.random.default_rng(1)
    frame["income"] += 0.8 * (frame.sex == "male")
    frame["decision"] = np.where(2 * frame.income + random.logistic(size=len(frame)) > 1, "grant", "refuse")
    strict, loose = (
        " ".join(summary.red_flags(audited(frame, constraints=[PARITY | {"maxDifference": limit}])[0].card))
        for limit in (0.05, 0.6)
    )
    assert ("'club' moves" in strict, "'club' moves" in loose) == (True, False)


def test_a_lenders_figures_are_those_of_the_audit_rows():
    result, sets = audited(loans(8000), data={"positiveLabel": "refuse", "favorableLabel": "grant"})
    rows, card = sets.audit_set.frame, result.card
    chances, is_approved = result.model.predict(rows, {"probability": True}), result.model.predict(rows) == "grant"
    is_bad, is_female = (rows.decision == "refuse").to_numpy(), (rows.sex == "female").to_numpy()
    women, men = card.breakdowns[0].groups
    assert card.overall.bad_rate.value == pytest.approx(is_bad[is_approved].mean())
    assert women.base_rate.value == pytest.approx(is_bad[is_female].mean())
    assert women.model.auc.value == pytest.approx(roc_auc_score(is_bad[is_female], chances[is_female]))
    assert women.model.calibration.value == pytest.approx((chances - is_bad)[is_female].mean())
    difference = women.model.standardized_difference.value - men.model.standardized_difference.value
    assert difference == pytest.approx((chances[~is_female].mean() - chances[is_female].mean()) / chances.std())
    at_half = next(each for each in card.ratio_curves[0].model if abs(each.rate - 0.5) < 0.01)
    rates = [(chances < np.median(chances))[own].mean() for own in (is_female, ~is_female)]
    assert at_half.value == pytest.approx(min(rates) / max(rates), abs=0.01)
    income = next(each for each in card.effects if each.feature == "income")
    assert income.model[0] > 0.9 > 0.1 > income.unconstrained[-1]


def test_the_first_screen_says_whom_the_verdict_leaves_out():
    frame = loans(6000)
    frame.loc[::20, "sex"], frame.loc[::9, "decision"] = None, None
    text = " ".join(summary.not_covered(audited(frame, fairness={"reportedAttributes": ["region"]})[0].card))
    for part in ("whose attribute is blank: 5.0%", "667 applicants have no outcome", "'region' are reported"):
        assert part in text
