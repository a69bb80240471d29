"""Whatever changed between two tables, no row that a model saw in the first is called new in the second."""

import numpy as np
import pandas as pd
import pytest

from applicants import coarse, labelled, people, settings
from fairautoml_trainer.data.dataset import understand
from fairautoml_trainer.data.seen import SeenRows
from tables import job

ALL = people(13_000, others="abc")
ALL = labelled(ALL, ALL.x).assign(month=np.arange(13_000) // 1000)
YEAR, LATER = ALL[:12_000], ALL[1000:]


def trial(first, second, folder, before=(), **data):
    """Whether the second table can judge a model of the first. A row's index label says who it truly is."""
    then, now = (job(**settings(**data | dict(each))).spec for each in (before, ()))
    old, new = understand(first, then), understand(second, now)
    seen = SeenRows.from_bytes(SeenRows.of(old, then).to_bytes(), old.split.scheme, now)
    is_new = seen.never_seen(new, now)
    assert not new.rows.frame.index[is_new].isin(old.rows.frame.index.delete(old.split.audit)).any()
    return seen.is_enough(is_new[new.split.audit].sum(), len(new.split.audit))


def corrected(share):
    return YEAR.assign(a=YEAR.a + (np.arange(len(YEAR)) < share * len(YEAR)))


CHANGES = {
    "nothing": (YEAR, True),
    "a month more": (ALL, True),
    "rolled on": (LATER, True),
    "shuffled": (LATER.sample(frac=1, random_state=0), True),
    "an export date": (YEAR.assign(exported="2026-01-12"), True),
    "outcomes and groups": (YEAR.assign(label=1 - YEAR.label, sex=YEAR.sex.to_numpy()[::-1]), True),
    "a few cells": (corrected(0.05), True),
    "most of a column": (corrected(0.8), False),
    "a column less": (YEAR.drop(columns="a"), False),
    "a column more": (YEAR.assign(d=YEAR.a * YEAR.b), False),
    "rounded": (YEAR.round(2), False),
}


@pytest.mark.parametrize("change", CHANGES)
def test_without_an_id_a_model_is_comparable_while_its_rows_can_be_found(tmp_path, change):
    second, is_comparable = CHANGES[change]
    assert trial(YEAR, second, tmp_path) == is_comparable


@pytest.mark.parametrize("change", CHANGES)
def test_an_id_follows_rows_through_any_change(tmp_path, change):
    first, second = (table.assign(person=table.index) for table in (YEAR, CHANGES[change][0]))
    assert trial(first, second, tmp_path, idColumn="person")


def test_ids_that_were_dealt_again_prove_nothing(tmp_path):
    trial(*(table.assign(person=np.arange(len(table))) for table in (YEAR, LATER)), tmp_path, idColumn="person")


@pytest.mark.parametrize("second", [LATER, LATER.assign(a=LATER.a + 1)])
def test_a_window_by_time_that_rolls_on_stays_comparable(tmp_path, second):
    assert trial(YEAR, second, tmp_path, timeColumn="month")


@pytest.mark.parametrize("before", [{"split": {"seed": 1}}, {"split": {"audit": 0.05}}, {"timeColumn": "month"}])
def test_after_another_split_only_rows_that_both_kept_apart_are_used(tmp_path, before):
    trial(YEAR, ALL, tmp_path, before)


def test_a_coarse_table_that_grows_stays_comparable(tmp_path):
    table, spec = coarse(13_000), job(**settings()).spec
    old, new = understand(table[:12_000], spec), understand(table, spec)
    is_new = (seen := SeenRows.of(old, spec)).never_seen(new, spec)
    assert seen.is_enough(is_new[new.split.audit].sum(), len(new.split.audit))
    # Twins cannot be told apart, so what must hold is that each kind of row has enough of them for both.
    used = pd.concat([old.rows.frame.drop(old.rows.frame.index[old.split.audit]), new.rows.frame[is_new]])
    assert (
        used.value_counts(["x", "region"])
        <= table.value_counts(["x", "region"])[used.value_counts(["x", "region"]).index]
    ).all()
