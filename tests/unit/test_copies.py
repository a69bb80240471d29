"""Each person counts once, however they were copied; people who are alike by chance each count."""

import numpy as np
import pandas as pd
import pytest

from applicants import coarse, only_men_can_be_told, settings
from fairautoml_api.errors import JobError
from fairautoml_trainer.data.dataset import understand
from savings import csv, prepared_from
from tables import job
from testbed.programs import ROOT

FINE, COARSE = only_men_can_be_told(3000), coarse(6000)
ADULT = pd.read_parquet(ROOT / "examples/data/adult.parquet").drop(columns="fnlwgt").rename(columns={"income": "label"})


def understood(table, **data):
    return understand(table.reset_index(drop=True), job(**settings(**data)).spec)


def audited(table, **data):
    dataset = understood(table, **data)
    return dataset.rows.frame.iloc[dataset.split.audit].reset_index(drop=True)


COPYINGS = {
    "twice": lambda table: pd.concat([table] * 2),
    "30 times": lambda table: pd.concat([table] * 30),
    "the rare class": lambda table: pd.concat([table, *[table[table.label == 1]] * 7]),
    "one group": lambda table: pd.concat([table, *[table[table.sex == "F"]] * 2]),
    "at random": lambda table: pd.concat([table, table[table.label == 1].sample(2000, replace=True, random_state=0)]),
    "a few": lambda table: pd.concat([table, table[:20]]),
    "one row": lambda table: pd.concat([table, *[table[:1]] * 500]),
}


@pytest.mark.parametrize("copying", COPYINGS)
def test_copies_change_no_row_of_the_audit(copying):
    copied = COPYINGS[copying](FINE).sample(frac=1, random_state=0)
    assert understood(copied).copies == len(copied) - len(FINE)
    pd.testing.assert_frame_equal(audited(copied), audited(FINE))


@pytest.mark.parametrize("table", [ADULT, ADULT[:3000], COARSE, coarse(400)], ids=len)
def test_rows_that_are_alike_by_chance_all_count(table):
    assert understood(table).copies == 0


@pytest.mark.parametrize("table", [ADULT, COARSE], ids=len)
def test_copies_of_a_table_whose_rows_also_repeat_by_chance_are_taken_out_exactly(table):
    rare = table[table.label == table.label.value_counts().idxmin()]
    for copied in (pd.concat([table] * 3), pd.concat([table, *[rare] * 4])):
        assert len(understood(copied).rows.frame) == len(table)


def test_copies_that_cannot_be_told_from_twins_are_refused_unless_an_id_tells():
    table = ADULT.assign(person=np.arange(len(ADULT)))
    table = pd.concat([table, table[table.label == ">50K"].sample(20_000, replace=True, random_state=0)])
    with pytest.raises(JobError, match=r"has copied rows.*idColumn"):
        understood(table.drop(columns="person"))
    dataset = understood(table, idColumn="person")
    train, _, audit = (set(dataset.rows.frame.person.iloc[rows]) for rows in dataset.split.sets)
    assert train.isdisjoint(audit)


@pytest.mark.parametrize("table", [FINE, COARSE], ids=len)
def test_a_file_that_stands_twice_counts_once(tmp_path, table):
    files = {"a.csv": csv(table[:2000]), "b.csv": csv(table[2000:]), "copy of a.csv": csv(table[:2000][::-1])}
    assert prepared_from(tmp_path, files, **settings()).facts.copies == 2000


@pytest.mark.parametrize("column", ["reference", "row_id"])
def test_a_reference_of_its_own_does_not_make_a_copy_another_person(column):
    copied = pd.concat([FINE] * 3)
    references = np.arange(len(copied)) if column == "row_id" else [f"R{n:x}z" for n in range(len(copied))]
    assert understood(copied.assign(**{column: references})).copies == 2 * len(FINE)


def test_snapshots_that_differ_only_in_their_date_are_refused():
    snapshots = pd.concat(FINE.assign(exported=day) for day in ("2026-01-05", "2026-01-12"))
    with pytest.raises(JobError, match="only 'exported' changed"):
        understood(snapshots)
    assert len(understood(snapshots, exclude=["exported"]).rows.frame) == len(FINE)
