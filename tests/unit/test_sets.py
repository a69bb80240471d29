"""Audit rows that are chosen by time, or that come in a file of their own."""

import numpy as np
import pandas as pd
import pytest

from fairautoml_api.errors import JobError
from fairautoml_trainer.data.dataset import understand
from fairautoml_trainer.data.split import goes_on_from
from savings import csv, parquet, prepared_from
from tables import job, loans, prepared, sizes_of

ROW = np.arange(4000)
DATED = loans().assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(ROW // 40, "D"))
BY_TIME = {"timeColumn": "day"}


def test_the_latest_rows_are_the_audit_and_the_time_is_no_feature():
    result = prepared(DATED.sample(frac=1, random_state=0), data=BY_TIME)
    assert sorted(result.audit_set.frame.index) == list(range(3200, 4000))
    assert result.facts.validation_rows == pytest.approx(800, abs=70)
    assert "day" not in [feature.name for feature in result.audit_set.features]
    assert result.audit_set.notes[-1] == "The audit rows are the 20% with 'day' from 2024-03-21 on."


def test_a_time_column_of_digits_with_the_year_last_needs_its_format(tmp_path):
    files = {"t.csv": csv(DATED, date_format="%m%d%Y")}
    with pytest.raises(JobError, match="year last"):
        prepared_from(tmp_path, files, data=BY_TIME)
    result = prepared_from(tmp_path, files, data=BY_TIME | {"csv": {"dateFormat": "%m%d%Y"}})
    assert sorted(result.audit_set.frame.index) == list(range(3200, 4000))


def test_rows_whose_id_is_null_are_not_one_person():
    frame = DATED.assign(person=np.where(ROW < 900, "NULL", ROW))
    assert len(set(understand(frame, job(data={"idColumn": "person"}).spec).split.people)) == 4000


def test_rows_of_one_time_stay_together_and_people_on_both_sides_are_counted():
    frame = DATED.assign(day=2020 + ROW // 1000, person=ROW % 1500)
    result = prepared(frame, data=BY_TIME | {"idColumn": "person"})
    assert (set(result.audit_set.frame.day), len(result.audit_set.sample)) == ({2023}, 1000)
    assert "1,000 people in the audit also have other rows" in result.audit_set.notes[-1]


def test_this_weeks_split_goes_on_from_last_weeks_but_not_the_other_way_round():
    earlier, later = (prepared(DATED[:rows], data=BY_TIME).facts.split_scheme for rows in (3000, 4000))
    assert (goes_on_from(earlier, later), goes_on_from(later, earlier)) == (True, False)
    assert not goes_on_from(prepared(DATED).facts.split_scheme, later)


@pytest.mark.parametrize(
    ("day", "words"),
    [(DATED.day.mask(ROW == 4), "blank in 1 rows, first in data row 5"), ("Monday", "holds text"), (7, "one value")],
)
def test_a_time_column_that_cannot_order_the_rows_is_refused(day, words):
    with pytest.raises(JobError, match=words):
        prepared(DATED.assign(day=day), data=BY_TIME)


def test_a_group_that_is_missing_from_the_latest_rows_is_named():
    with pytest.raises(JobError, match="'female' would have as few as 0 audit rows"):
        prepared(DATED.assign(sex=DATED.sex.mask(ROW >= 3200, "male")), data=BY_TIME)


FILES = {
    "train.csv": csv(loans(3000)),
    "valid.parquet": parquet(loans(700, 1)),
    "test.csv": csv(loans(900, 2), sep=";"),
}
APART = {"validationUri": "valid.parquet", "auditUri": "test.csv"}


@pytest.mark.parametrize(
    ("given", "sizes"),
    [
        (["validationUri", "auditUri"], [3000, 700, 900]),
        (["auditUri"], [2400, 600, 900]),
        (["validationUri"], [2400, 700, 600]),
    ],
)
def test_separate_files_are_their_sets_and_the_rest_is_drawn(tmp_path, given, sizes):
    result = prepared_from(tmp_path, FILES, "train.csv", {field: APART[field] for field in given})
    assert sizes_of(result) == pytest.approx(sizes, abs=50)
    if "auditUri" in given:
        assert sorted(result.audit_set.frame.income) == sorted(loans(900, 2).income)
    if "validationUri" in given:
        assert not result.problem.cross_validated


def test_swapping_the_files_is_another_table_and_another_audit(tmp_path):
    swapped = dict(zip(APART, reversed(APART.values()), strict=True))
    first, second = (prepared_from(tmp_path, FILES, "train.csv", data) for data in (APART, swapped))
    assert first.facts.fingerprint != second.facts.fingerprint
    assert not goes_on_from(first.facts.split_scheme, second.facts.split_scheme)


@pytest.mark.parametrize(
    ("uri", "audit", "words"),
    [
        ("train.csv", loans(3000)[:900], "100% of the rows of test.csv are also in"),
        (".", loans(900, 2), "100% of the rows of test.csv"),
    ],
)
def test_audit_rows_that_would_also_train_the_model_are_refused(tmp_path, uri, audit, words):
    with pytest.raises(JobError, match=words):
        prepared_from(tmp_path, FILES | {"test.csv": csv(audit)}, uri, {"auditUri": "test.csv"})


SOURCE = loans(3000)


@pytest.mark.parametrize(
    "files",
    [
        {"a/t.csv": SOURCE.sample(9000, replace=True, random_state=0), "b/t.csv": SOURCE[:500]},
        {"a/split=train/t.csv": SOURCE, "b/split=test/t.csv": SOURCE[:500]},
        {"a/t.csv": SOURCE.assign(id=ROW[:3000] // 2), "b/t.csv": SOURCE[:500].assign(id=ROW[:500] + 9000)},
    ],
    ids=["oversampled", "partitioned", "renumbered"],
)
def test_audit_rows_among_the_training_rows_are_found_in_disguise(tmp_path, files):
    with pytest.raises(JobError, match="also in the other files"):
        prepared_from(tmp_path, {name: csv(frame) for name, frame in files.items()}, "a", {"auditUri": "b"})


@pytest.mark.parametrize("data", [{}, {"auditUri": "b"}])
def test_rows_of_a_narrow_table_that_are_alike_by_chance_are_no_overlap(tmp_path, data):
    frame = loans(6000).assign(income=lambda rows: rows.income.round(1)).drop(columns="age")
    files = {f"a/{start}.csv": csv(frame[start : start + 500]) for start in range(0, 5000, 500)}
    assert prepared_from(tmp_path, files | {"b/t.csv": csv(frame[5000:])}, "a", data).facts.duplicate_share > 0.5
