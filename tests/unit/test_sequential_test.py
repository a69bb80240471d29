"""Seeded lives of a model in service, through the monitor's own tracks."""

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.alarms import AT_THE_LIMIT, YEAR, Life, slipping_to
from fairautoml_trainer.fairness.limits import MaxDifference, MaxLoss, MinRatio
from fairautoml_trainer.monitor import sequential
from fairautoml_trainer.monitor.tracks import SUMS, Track


@pytest.mark.parametrize("name", ["A gap, 2 groups", "A gap, 6 groups"])
def test_at_the_limit_at_most_one_life_in_twenty_alarms(name):
    assert np.isfinite([AT_THE_LIMIT[name].first_alarm(seed) for seed in range(60)]).mean() <= 0.05


def test_a_gap_that_slips_after_a_year_is_found_within_twelve_batches():
    assert 0 < np.median([slipping_to(0.1).first_alarm(seed) for seed in range(60)]) - YEAR <= 12


@pytest.mark.parametrize("limit", [MaxDifference(0.05), MaxDifference(0.9), MinRatio(0.8), MinRatio(0.01)], ids=repr)
@pytest.mark.parametrize("guess", [None, (0.001, 0.999), (0.4, 0.3), (0.999, 0.001)])
def test_whatever_the_guess_no_bet_gains_on_average_at_the_limit(limit, guess):
    """The exact expectation, over every outcome of a small batch."""
    rows, guess = np.array([7.0, 4.0]), guess and np.array(guess)
    for high in (0.92, 0.97, 1):
        low = high * limit.bound if isinstance(limit, MinRatio) else high - limit.bound
        mean = sum(
            binom.pmf(g, 7, high)
            * binom.pmf(h, 4, low)
            * np.exp(sequential.log_gains_on_gaps(limit, rows, np.array([g, h]), guess))
            for g in range(8)
            for h in range(5)
        )
        assert (mean[:, [0, 1], [1, 0]] <= 1 + 1e-9).all()


def test_a_bet_on_a_cap_is_fair_however_skewed_the_losses():
    gains = np.exp(sequential.log_gains_on_a_cap(np.array([0.0] * 999 + [4000]), cap=4))
    assert gains.mean(axis=1) == pytest.approx(1)


def test_all_the_money_that_is_ever_paid_in_is_one():
    assert 0.99 < sum(map(sequential.money_for, range(20_000))) < 1


@pytest.mark.parametrize(
    "life",
    [
        Life(MinRatio(0.8), (7000, 3000), lambda _: (0.04, 0.018)),
        Life(MaxDifference(0.05), (300,) * 6, lambda _: (0.3,) * 5 + (0.15,)),
        Life(MaxDifference(0.05), (3, 2), lambda _: (0.9, 0.1)),
        Life(MaxLoss(0.2), (700, 300), lambda _: (0.15, 0.27)),
        Life(MaxLoss(4), (700, 300), lambda _: (3, 8), is_heavy_tailed=True),
    ],
    ids=["a ratio of rare rates", "one of six groups", "a trickle", "an error rate", "a heavy-tailed loss"],
)
def test_each_kind_of_breach_is_found(life):
    assert max(life.first_alarm(seed, 80) for seed in range(5)) <= 80


def test_with_a_reference_group_no_two_others_are_compared():
    def alarm(reference):
        return Life(MaxDifference(0.1, reference), (2000,) * 3, lambda _: (0.4, 0.48, 0.32)).first_alarm(0, 50)

    assert (alarm(None) < 50, alarm(0)) == (True, np.inf)


def test_the_lifetime_interval_can_be_looked_at_every_day_and_in_time_confirms():
    def is_ever_confirmed(gap, seed):
        random, track, limit = np.random.default_rng(seed), Track(groups=[]), MaxDifference(0.05)
        for _ in range(100):
            sums = np.zeros((2, SUMS))
            sums[:, 0], sums[:, 1] = 500, random.binomial(500, (0.3 + gap, 0.3))
            track.add(dict(zip("ab", sums, strict=True)), limit)
            _, estimates = track.estimates("lifetime", limit, is_rate=True)
            if limit.interval(estimates, 1, sequential.tail_for_all_time(estimates.sizes.min()))[1] <= limit.bound:
                return True
        return False

    assert sum(is_ever_confirmed(0.0501, seed) for seed in range(40)) <= 2
    assert all(is_ever_confirmed(0.03, seed) for seed in range(10))
