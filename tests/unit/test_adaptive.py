"""Equations 3 to 5 and Algorithm 2, on histories worked by hand."""

import pytest

from fairautoml_trainer.fairness.constraint import Assessment
from fairautoml_trainer.fairness.limits import MaxDifference
from fairautoml_trainer.learners.evaluation import Evaluation
from fairautoml_trainer.search.costs import Projection, ecf, eci
from fairautoml_trainer.search.history import Proposal, Trial
from fairautoml_trainer.search.setup import build_proposer
from fairautoml_trainer.search.strategies.adaptive import Adaptive
from fairautoml_trainer.search.strategies.target_bounds import CorrectedBounds
from histories import budget_with, history, mitigated, plain
from tables import job, prepared

PROBLEM = prepared().problem


def adaptive():
    return Adaptive(build_proposer(PROBLEM, job().spec.search))


def next_mitigation(*trials, seconds_left=50, running=()):
    """The plain trial that Adaptive would mitigate next, or None if it would search."""
    past = history(*trials)
    past.running += running
    return adaptive().suggest(past, budget_with(seconds_left)).source


def ecf_of(past, mitigated):
    return ecf(past, past.of(mitigated))


def test_ecf_is_the_time_since_the_last_success_or_between_the_last_two():
    trials = [plain(1, 0.4, fair=True), plain(2, 0.2), plain(3, 0.3, fair=True)]
    assert ecf_of(history(*trials), mitigated=False) == 5
    assert ecf_of(history(*trials, plain(7, 0.35, fair=True)), mitigated=False) == 7


def test_ecf_of_the_side_that_lags_is_twice_its_gap_over_its_speed():
    unfair = plain(1, 0.1)
    past = history(plain(1, 0.40, fair=True), unfair, plain(3, 0.38, fair=True), mitigated(unfair, 10, 0.18))
    assert ecf_of(past, mitigated=False) == pytest.approx(2 * (0.38 - 0.18) / (0.02 / 4))
    assert ecf_of(past, mitigated=True) == 10


def test_before_any_success_ecf_is_what_was_spent_and_a_constant_model_is_no_success():
    past = history(plain(1, 0.2), plain(2, 0.49, fair=True, useful=False))
    assert (ecf_of(past, mitigated=False), ecf_of(past, mitigated=True)) == (3, 0)


def test_eci_ignores_fairness():
    assert eci(history(plain(1, 0.3), plain(4, 0.2), plain(2, 0.25, fair=True))) == 4


def test_tau_is_the_plain_cost_times_the_mean_ratio_over_the_success_rate():
    first, second = plain(1, 0.2), plain(2, 0.2)
    projection = Projection.of(history(mitigated(first, 10, 0.22), mitigated(second, 60, 0.21, fair=False)))
    assert projection.cost_of_success(plain(3, 0.1)) == pytest.approx(3 * (10 + 30) / 2 / 0.5)


def test_with_no_success_yet_the_next_try_is_supposed_to_be_one():
    failures = [mitigated(plain(1, 0.2), 10, 0.2, fair=False), mitigated(plain(1, 0.2), 10, None)]
    assert Projection.of(history(*failures)).cost_of_success(plain(1, 0.1)) == pytest.approx(30)


@pytest.mark.parametrize(
    ("cost_of_improvement", "seconds_left", "zeta"),
    [(5, 100, 0.03), (15, 100, 0.03 - 0.0196), (5, 14, 0.03 - 0.0196)],
    ids=["a better candidate is cheap", "search is dearer than tau", "there is no time for both"],
)
def test_zeta_is_the_mean_degradation_or_its_hopeful_bound(cost_of_improvement, seconds_left, zeta):
    projection = Projection.of(history(mitigated(plain(1, 0.2), 10, 0.22), mitigated(plain(1, 0.2), 10, 0.24)))
    assert projection.loss_after(plain(1, 0.1), cost_of_improvement, seconds_left) == pytest.approx(0.1 + zeta)


def test_with_no_history_it_searches():
    assert next_mitigation() is None


def test_the_first_mitigation_goes_to_the_best_useful_unfair_trial():
    best = plain(1, 0.2)
    assert next_mitigation(plain(1, 0.3), best, plain(1, 0.1, useful=False)) is best


def test_it_searches_until_that_has_cost_more_than_mitigating():
    first, better = plain(1, 0.3), plain(1, 0.2)
    past = [first, mitigated(first, 10, 0.32), better]
    assert next_mitigation(*past) is None
    assert next_mitigation(*past, plain(9, 0.25)) is better


def test_a_candidate_that_would_not_beat_the_best_fair_loss_is_skipped():
    first = plain(1, 0.2)
    assert next_mitigation(first, mitigated(first, 2, 0.22), plain(9, 0.23)) is None


def test_no_configuration_is_mitigated_twice():
    best, second = plain(1, 0.2), plain(9, 0.25)
    assert next_mitigation(best, mitigated(best, 2, 0.21, fair=False), second) is second


def test_a_mitigation_that_cannot_finish_gives_way_to_one_that_can():
    first, slow, quick = plain(1, 0.3), plain(20, 0.1), plain(1, 0.2)
    assert next_mitigation(first, mitigated(first, 10, 0.31), slow, quick, seconds_left=50) is quick


def test_mitigations_do_not_take_over_all_the_workers():
    best, second = plain(1, 0.2), plain(1, 0.3)
    busy = [Proposal("XGBoost", {}, True, best)]
    assert next_mitigation(best, second, running=busy) is None
    assert next_mitigation(best, second, running=[*busy, Proposal("XGBoost", {})]) is second


def test_only_a_mitigation_that_sets_a_record_is_effective_and_a_stopped_one_is_wasted():
    source = plain(1, 0.1)
    trials = [mitigated(source, *figures) for figures in [(2, 0.3), (4, 0.35), (8, 0.2, False), (16, 0.25), (32,)]]
    assert list(history(source, *trials).spend().model_dump().values()) == [1, 2 + 16, 4 + 8 + 32]


def test_the_pick_is_the_best_within_the_aim_or_else_the_nearest_within_the_limit():
    near, within_aim = plain(1, 0.2, within_limit=True), plain(1, 0.22, fair=True)
    assert history(plain(1, 0.1), near, within_aim, plain(1, 0.225, fair=True)).pick() is within_aim
    assert history(plain(1, 0.1), near).pick() is near
    assert history(plain(1, 0.1), plain(1, 0.5, fair=True, useful=False)).pick() is None


def test_after_a_miss_the_next_mitigation_aims_further_in():
    searcher = CorrectedBounds(adaptive(), [MaxDifference(0.04)])
    past, budget = history(plain(1, 0.2), plain(9, 0.21)), budget_with(90)
    first = searcher.suggest(past, budget)
    past.trials.append(Trial(first, 1, 0, Evaluation(0.22, True, Assessment((0.05,), 0.25, 0.0))))
    searcher.update(past.trials[-1])
    assert first.training_bounds[0].bound == 0.04
    assert searcher.suggest(past, budget).training_bounds[0].bound == pytest.approx(0.02)
