"""`margin: Auto`: where the search aims, and on which rows it measures."""

import numpy as np
import pytest

from fairautoml_trainer.fairness.estimates import SELECTION_EFFECT
from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.learners.folds import Folds
from fairautoml_trainer.search.executor import Evaluator
from fairautoml_trainer.search.history import Proposal
from tables import loans, prepared
from testbed.manifests import PARITY

ANY_VERDICT = {"minimumVerdict": "Inconclusive"}


def standard_error(rows):
    return np.sqrt(0.45 * 0.55 * (1 / (0.45 * rows) + 1 / (0.55 * rows)))


def aim(**fairness):
    (aimed_at,) = prepared(loans(20_000), fairness=fairness).problem.constraints[0].target_slacks
    return aimed_at[0, 1]


def test_the_aim_allows_for_the_noise_of_the_rows_that_the_verdict_rests_on():
    audit, searched, everyone = map(standard_error, (4000, 16_000 / SELECTION_EFFECT, 20_000 / SELECTION_EFFECT))
    assert aim() == pytest.approx(0.1 - 1.645 * searched, 0.02)
    assert aim(evidence="Holdout") == pytest.approx(0.1 - 1.645 * np.hypot(audit, searched), 0.02)
    to_confirm = 1.96 * everyone + 1.645 * 0.2 * np.hypot(audit, searched)
    assert aim(minimumVerdict="Confirmed") == pytest.approx(0.1 - to_confirm, 0.02)
    assert aim(minimumVerdict="Inconclusive") == aim()


def test_no_margin_aims_at_the_limit_on_the_validation_rows():
    problem = prepared(fairness={"margin": "None"}).problem
    assert np.all(problem.constraints[0].target_slacks[0] == 0.1)
    assert not problem.cross_validated


def test_a_small_group_does_not_tighten_the_aim_between_large_ones():
    frame = loans(20_000)
    frame.loc[:1999, "sex"] = "other"
    (aimed_at,) = prepared(frame).problem.constraints[0].target_slacks
    assert aimed_at[0, 1] > aimed_at[0, 2] + 0.007


def test_a_limit_below_the_noise_accepts_what_no_gap_would_look_like():
    (constraint,) = prepared(constraints=[PARITY | {"maxDifference": 0.005}], fairness=ANY_VERDICT).problem.constraints
    noise = standard_error(3200)
    over = [constraint.assess([np.array([0.4, 0.4 + gap * noise])])[1:] for gap in (0.05, 1.5, 2.5)]
    assert [(target_bound > 0, limit > 0) for target_bound, limit in over] == [
        (False, False),
        (True, False),
        (True, True),
    ]


@pytest.mark.parametrize(
    ("rows", "limit", "mitigation", "expected"),
    [
        (4000, 0.1, "Auto", True),
        (4000, 0.1, "GridSearch", False),
        (4000, 0.5, "Auto", False),
        (170_000, 0.02, "Auto", False),
    ],
)
def test_only_a_small_table_under_a_fine_limit_is_cross_validated(rows, limit, mitigation, expected):
    data = prepared(loans(rows), constraints=[PARITY | {"maxDifference": limit}], search={"mitigation": mitigation})
    assert data.problem.cross_validated == expected


def test_a_short_budget_is_not_spent_on_folds():
    frame, constraints = loans(20_000), [PARITY | {"maxDifference": 0.05}]
    problems = [prepared(frame, constraints=constraints, search={"budget": each}).problem for each in ("2s", "1m")]
    assert [problem.cross_validated for problem in problems] == [False, True]


@pytest.mark.parametrize(("limit", "is_cut"), [(0.1, True), (0.01, False)])
def test_a_large_table_is_scored_on_only_as_many_validation_rows_as_its_limit_needs(limit, is_cut):
    split = {"split": {"validation": 0.6}}
    data = prepared(loans(200_000), data=split, constraints=[PARITY | {"maxDifference": limit}])
    assert len(data.problem.validation) == (100_000 if is_cut else data.facts.validation_rows)


def test_each_person_is_held_out_once_and_from_a_model_that_has_none_of_their_rows():
    frame = loans().assign(person=np.arange(4000) // 4, age=np.arange(4000) // 4)
    problem = prepared(frame, data={"idColumn": "person"}).problem
    folds, age = Folds.of(problem), 0
    for part in folds.parts:
        assert not set(part.problem.train.x[:, age]) & set(part.held_out.x[:, age])
        assert part.problem.validation is part.problem.train
    assert sorted(folds.held_out.x[:, age]) == sorted(problem.held_out.x[:, age])
    assert len(folds.held_out) == len(problem.train) + len(problem.validation)
    assert len(set(folds.held_out.people)) == len(folds.held_out) / 4


def test_over_many_splits_a_holdout_audit_usually_passes_with_little_room_to_spare():
    gaps = []
    for seed in range(20):
        data = prepared(
            loans(6000, seed), constraints=[PARITY | {"maxDifference": 0.15}], fairness={"evidence": "Holdout"}
        )
        proposal = Proposal("LightGBM", LEARNERS["LightGBM"].known_good[0], True, mitigation="Lagrangian")
        predictor = Evaluator(data.problem, ["LightGBM"], "Lagrangian", seed=0)(proposal).predictor
        gaps += data.problem.fair(data.audit_set.sample, predictor.predict(data.audit_set.sample.rows)).values
    assert np.mean(np.array(gaps) <= 0.15) >= 0.85
    assert np.mean(gaps) > 0.15 - 2.5 * standard_error(1200)
