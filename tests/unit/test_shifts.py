"""Retraining after the population has shifted, judged on the people who apply next."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.shift import Aliases
from fairautoml_api.errors import JobError
from fairautoml_trainer.audit.gate import refusal
from fairautoml_trainer.audit.shifts import rows_before_the_shift
from fairautoml_trainer.data.layout import Table
from fairautoml_trainer.data.shifts import since_the_shift
from fairautoml_trainer.pipeline import Progress, split, train
from tables import job, month_of
from testbed.manifests import PARITY

pytestmark = pytest.mark.faults
BY_TIME, UNDATED = {"timeColumn": "month"}, {"exclude": ["grade", "amount", "month"]}
BEFORE = pd.concat([month_of(month, 3000) for month in range(4)], ignore_index=True)
AFTER = pd.concat([BEFORE, month_of(4, 3000, shift=1)], ignore_index=True)


def retrain(frame, aliases, data, **changes):
    own = job(data=data, search={"maxTrials": 2}, **changes)
    result = train(own, lambda: Table(frame), aliases, Progress())
    return result, refusal(result.evidence, own.spec.fairness)


def true_gap(result, **population):
    people = month_of(99, 40_000, **population)
    return np.ptp(pd.Series(result.model.predict(people) == "grant").groupby(people.sex).mean())


def past_of(frame, aliases, data, **changes):
    spec = job(data=data, **changes).spec
    _, table = split(Table(frame), spec)
    return rows_before_the_shift([each.beside(table.dataset, spec) for each in aliases.incumbents(None)], table, spec)


@pytest.fixture(scope="module", params=[UNDATED, BY_TIME], ids=["undated", "by time"])
def data(request):
    return request.param


@pytest.fixture(scope="module")
def champion(data):
    return Aliases({"1": retrain(BEFORE, Aliases(), data)[0]})


@pytest.fixture(scope="module")
def second(champion, data):
    return retrain(AFTER, champion, data)


def test_the_champion_is_flagged_and_the_new_model_is_fair_on_those_who_apply_now(champion, second):
    (result, refused), (old,) = second, second[0].incumbents
    assert (old.passes, old.recent_verdict, old.recent_rows) == (False, "Failed", pytest.approx(3000, abs=10))
    assert (refused, result.evidence.data.past_rows) == (None, pytest.approx(12_000, abs=10))
    assert true_gap(result, shift=1) <= 0.1 < 0.2 < true_gap(champion.versions["1"], shift=1)
    assert result.evidence.audit.recent[0].worst.verdict != "Failed"


def test_the_shift_is_remembered_when_the_champion_is_gone_but_not_on_a_table_from_before_it(second, data):
    later, aliases = pd.concat([AFTER, month_of(5, 3000, shift=1)], ignore_index=True), Aliases({"2": second[0]})
    assert (past_of(later, aliases, data) == (later.month < 4)).mean() > 0.99
    assert past_of(BEFORE, aliases, data) is None
    if data is BY_TIME:
        assert (past_of(later.drop(columns="age"), aliases, data) == (later.month < 4)).all()
    else:
        with pytest.raises(JobError, match="cannot be told"):
            past_of(later.drop(columns="age"), aliases, data)


def test_more_of_the_same_people_is_no_shift_even_under_a_cap_that_the_champion_misses(champion, data):
    cap = {"attributes": ["sex"], "metric": "BoundedGroupLoss", "maxLoss": 0.05}
    for seed in range(4, 8):
        more = pd.concat([BEFORE, month_of(seed, 3000)], ignore_index=True)
        assert past_of(more, champion, data, constraints=[PARITY | {"maxDifference": 0.08}, cap]) is None


def test_the_search_is_given_recent_rows_and_none_of_the_audits(champion, data):
    spec = job(data=data).spec
    own = since_the_shift(split(Table(AFTER), spec)[1].dataset, (AFTER.month < 4).to_numpy(), spec).split
    assert set(AFTER.month[np.concatenate(own.sets)]) == {4}
    assert len(set(np.concatenate([*own.sets, own.earlier]))) == sum(map(len, (*own.sets, own.earlier)))
    assert min(len(own.train), len(own.audit), len(own.earlier)) > 500


def test_a_shift_is_followed_before_any_of_its_outcomes_are_known(champion, data):
    result, refused = retrain(AFTER.assign(decision=AFTER.decision.mask(AFTER.month == 4)), champion, data)
    assert (refused, true_gap(result, shift=1) <= 0.1, result.evidence.audit.loss < 0.3) == (None, True, True)


def test_too_few_rows_since_a_shift_give_no_model_and_still_flag_the_champion(champion, data):
    with pytest.raises(JobError, match=r"has shifted.*no longer passes") as error:
        retrain(pd.concat([BEFORE, month_of(4, 110, shift=3)], ignore_index=True), champion, data)
    assert error.value.outcome.holders[0].recent_verdict == "Failed"


def test_where_the_search_cannot_aim_at_the_latest_rows_its_model_must_still_not_fail_on_them():
    champion, window = Aliases({"1": retrain(BEFORE, Aliases(), UNDATED)[0]}), AFTER[AFTER.month > 0]
    _, (reason, message) = retrain(window, champion, UNDATED)
    assert (reason, "rows that have arrived since version 1" in message) == ("AuditFailed", True)
    assert retrain(window, champion, UNDATED, fairness={"population": "Whole"})[1] is None


def test_twins_are_told_by_their_place_and_a_group_that_stops_coming_hides_nothing():
    def coarse(rows):
        return rows.assign(income=rows.income.round(), age=40, children=rows.children.clip(0, 1))

    before, latest = coarse(BEFORE), coarse(month_of(4, 3000, shift=1.5))
    before.loc[::5, "sex"] = "other"
    ratio = {"constraints": [{"attributes": ["sex"], "metric": "DemographicParity", "minRatio": 0.6}]}
    champion, table = (
        Aliases({"1": retrain(before, Aliases(), UNDATED, **ratio)[0]}),
        pd.concat([before, latest], ignore_index=True),
    )
    assert (past_of(table, champion, UNDATED, **ratio) == (table.month < 4)).mean() > 0.99
    shuffled, _ = retrain(table.sample(frac=1, random_state=0), champion, UNDATED, **ratio)
    assert "set data.timeColumn" in " ".join(shuffled.evidence.audit.notes)
