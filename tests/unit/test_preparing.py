import io
import re

import numpy as np
import pandas as pd
import pytest

from fairautoml_api.errors import JobError
from fairautoml_trainer.serving.schema import encode
from tables import job, loans, prepare, prepared, sizes_of
from testbed.manifests import PARITY

LOANS = loans()
ROW = np.arange(len(LOANS))
BY_AGE = [PARITY | {"attributes": ["age"]}]


def refusal(frame=None, **changes):
    with pytest.raises(JobError) as caught:
        prepared(frame, **changes)
    return caught.value


@pytest.mark.parametrize(
    ("frame", "changes", "reason", "words"),
    [
        (LOANS, {"data": {"target": "Decission"}}, "ColumnNotFound", "did you mean 'decision'?"),
        (LOANS, {"data": {"exclude": ["postcode"]}}, "ColumnNotFound", "data.exclude names 'postcode'"),
        (LOANS, {"data": {"positiveLabel": "yes"}}, "LabelNotFound", "one of 'grant', 'refuse'"),
        (LOANS, {"data": {"positiveLabel": None}}, "LabelNotFound", "Set data.positiveLabel"),
        (LOANS.assign(decision=LOANS.grade), {}, "InvalidData", "'low', 'mid', 'top'"),
        (LOANS.assign(decision="grant"), {}, "InvalidData", "only the value 'grant'"),
        (LOANS.assign(sex="male"), {}, "InvalidData", "only the group 'male'"),
        (LOANS.assign(sex=LOANS.sex.mask(ROW % 4 == 0)), {}, "InvalidData", "allowManyBlanks"),
        (LOANS.assign(sex=LOANS.sex.mask(ROW < 3, "other")), {}, "GroupTooSmall", "'other'"),
        (LOANS.assign(age=LOANS.income), {"constraints": BY_AGE}, "GroupTooSmall", "give it bins"),
        (LOANS.assign(income=LOANS.income.astype(str).str.replace("-", "(")), {}, "InvalidData", "signs or units"),
        (
            LOANS.assign(age=LOANS.age.astype(str).mask(ROW == 5, "about 40")),
            {},
            "InvalidData",
            "text in 1 of its rows",
        ),
        (
            LOANS.assign(age=LOANS.age.astype(str).mask(ROW < 50, "#DIV/0!")),
            {},
            "InvalidData",
            "text in 50 of its rows",
        ),
        (
            LOANS.assign(income=LOANS.income.astype(str).mask(ROW < 50, "tbc")),
            {},
            "InvalidData",
            "text in 50 of its rows",
        ),
        (
            LOANS.assign(income=LOANS.income.astype(str).mask(ROW == 5, "#REF!")),
            {},
            "InvalidData",
            "text in 1 of its rows",
        ),
        (LOANS.assign(club=[["a"]] * len(LOANS)), {}, "InvalidData", "lists or records"),
        (LOANS.assign(sex=[["a"]] * len(LOANS)), {}, "InvalidData", "lists or records in 'sex'"),
        (
            LOANS.assign(person=np.where(LOANS.sex == "female", ROW % 6, ROW + 6)),
            {"data": {"idColumn": "person"}},
            "GroupTooSmall",
            "'female' would have as few as 1 audit people",
        ),
        (LOANS[["sex", "decision", "grade", "amount"]], {}, "InvalidData", "No column is left"),
        (
            LOANS.assign(decision=LOANS.decision.mask(LOANS.sex == "female", "refuse")),
            {"constraints": [PARITY | {"metric": "EqualizedOdds"}]},
            "GroupTooSmall",
            "'female' would have as few as 0 audit rows",
        ),
    ],
)
def test_data_that_cannot_work_is_refused_with_what_to_change(frame, changes, reason, words):
    error = refusal(frame, **changes)
    assert (error.reason, error.outcome.exit_code) == (reason, 2)
    assert words in error.message


def test_a_limit_below_the_noise_is_refused_and_each_way_out_works():
    tight = [PARITY | {"maxDifference": 0.01}]
    error = refusal(constraints=tight)
    assert error.reason == "LimitNotMeasurable"
    assert "minimumVerdict" not in error.message
    advice = r"Bring about ([\d,]+) rows.* allows ([\d.]+) or looser, such a model would be Passed (\d+)% of"
    rows, looser, chance = re.search(advice, error.message).groups()
    assert 0.033 < float(looser) < 0.04  # cross-fitted, the gap's standard error is 0.019, and 95% lie within 1.96
    (measured,) = prepared(constraints=[PARITY | {"maxDifference": float(looser)}]).power
    assert measured.chance == pytest.approx(int(chance) / 100, abs=0.01)
    assert prepared(loans(int(rows.replace(",", ""))), constraints=tight).power[0].chance > 0.9


def test_confirming_takes_more_rows_than_passing():
    constraints = [PARITY | {"maxDifference": 0.04}]
    prepared(constraints=constraints)
    assert refusal(constraints=constraints, fairness={"minimumVerdict": "Confirmed"}).reason == "LimitNotMeasurable"


def test_nothing_that_the_search_gets_depends_on_what_the_audit_rows_hold():
    frame = LOANS.assign(person=ROW)
    before = prepared(frame, data={"idColumn": "person"})
    frame.loc[before.audit_set.frame.index, ["decision", "income", "region"]] = "grant", 99.0, "seen only in audit"
    after = prepared(frame, data={"idColumn": "person"})
    assert after.audit_set.features == before.audit_set.features
    assert after.problem.constraints[0].target_bound == before.problem.constraints[0].target_bound
    assert np.array_equal(after.problem.constraints[0].target_slacks, before.problem.constraints[0].target_slacks)
    for rows in ("train", "validation"):
        assert np.array_equal(getattr(after.problem, rows).x, getattr(before.problem, rows).x)


def test_the_model_reads_no_attribute_id_or_excluded_column_and_stores_no_rare_value():
    frame = LOANS.assign(person=ROW, region=LOANS.region.mask(ROW < 9, "Rockall"))
    bins = {"groups": [{"attribute": "age", "bins": [45]}]}
    features = prepared(
        frame, constraints=[PARITY, *BY_AGE], fairness=bins, data={"idColumn": "person"}
    ).audit_set.features
    assert [feature.name for feature in features] == ["children", "club", "income", "region"]
    assert features[-1].categories == ["NA", "north", "south"]


@pytest.mark.parametrize("odd_one", ["V57", "5+", "007", "25-34"])
def test_codes_among_numbers_are_categories(odd_one):
    features = prepared(LOANS.assign(children=LOANS.children.astype(str).mask(ROW < 99, odd_one))).audit_set.features
    assert odd_one in next(feature for feature in features if feature.name == "children").categories


def test_blank_targets_count_unless_the_row_has_no_group_either_and_blank_attributes_get_a_line():
    result = prepared(LOANS.assign(decision=LOANS.decision.mask(ROW < 7), sex=LOANS.sex.mask(ROW % 10 == 0)))
    (constraint,) = result.problem.constraints
    assert (result.facts.blank_targets, sum(sizes_of(result))) == (6, len(LOANS) - 1)
    assert (constraint.groups, constraint.constrained) == (["female", "male", "(blank)"], 2)


@pytest.mark.parametrize(
    ("constraint", "groups", "expected", "constrained"),
    [
        ({"attributes": ["age"]}, [{"bins": [30, 60]}], ["under 30", "30 to under 60", "60 and over"], 3),
        ({"attributes": ["region"]}, [{"merge": [{"name": "N", "values": ["north"]}], "rest": "S"}], ["N", "S"], 2),
        ({"attributes": ["region"], "unconstrainedGroups": ["NA"]}, [], ["north", "south", "NA"], 2),
        (
            {"attributes": ["sex", "club"], "unconstrainedGroups": ["female & rowing", "male & netball"]},
            [],
            ["female & netball", "male & rowing", "female & rowing", "male & netball"],
            2,
        ),
    ],
)
def test_groups_are_binned_merged_intersected_and_exempted(constraint, groups, expected, constrained):
    groups = [{"attribute": constraint["attributes"][0]} | grouping for grouping in groups]
    (result,) = prepared(constraints=[PARITY | constraint], fairness={"groups": groups}).problem.constraints
    assert (result.groups, result.constrained) == (expected, constrained)


def test_an_exemption_that_fits_two_attributes_must_say_which():
    coded = LOANS.assign(sex=1 + ROW % 2, region=1 + ROW % 3)
    both = PARITY | {"attributes": ["sex", "region"], "maxDifference": 0.2}
    assert "'region=2'" in refusal(coded, constraints=[both | {"unconstrainedGroups": [2]}]).message
    (result,) = prepared(coded, constraints=[both | {"unconstrainedGroups": ["region=2"]}]).problem.constraints
    assert result.groups[result.constrained :] == ["1 & 2", "2 & 2"]


def test_labels_of_mixed_types_become_text():
    frame = LOANS.assign(grade=LOANS.grade.map({"low": 1, "mid": 2, "top": "3+"}))
    assert prepared(frame, task="MulticlassClassification").problem.target.labels == ["1", "2", "3+"]


def test_a_model_undoes_what_pandas_does_to_codes_and_to_na():
    frame = LOANS.assign(club=LOANS.club.map({"rowing": "02134", "netball": "02139"}))
    reread, features = pd.read_csv(io.StringIO(frame.to_csv())), prepared(frame).audit_set.features
    assert (reread.club.dtype, reread.region.isna().any()) == ("int64", True)
    assert np.array_equal(encode(features, reread), encode(features, frame))


def test_a_misspelled_value_in_a_merge_is_refused():
    groups = [{"attribute": "sex", "merge": [{"name": "men", "values": ["Mael"]}], "rest": "others"}]
    assert "'Mael'" in refusal(fairness={"groups": groups}).message


def test_the_automatic_loss_is_balanced_for_a_rare_label_unless_the_model_used_another():
    rare = LOANS.assign(decision=np.where(LOANS.income > 1.3, "grant", "refuse"))
    assert prepared().problem.loss.name == "Error"
    assert prepared(rare).problem.loss.name == "BalancedError"
    assert prepare(rare, job().spec, last_loss="Error").problem.loss.name == "Error"
    assert prepare(rare, job().spec, last_loss="MSE").problem.loss.name == "BalancedError"
