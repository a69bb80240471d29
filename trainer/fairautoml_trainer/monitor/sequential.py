"""A test that may be looked at after every batch. It bets against the limits, and alarms at 1 / ALPHA times its money.

While a model is within its limits no bet gains on average, so by Ville's inequality the alarm ever comes with a chance
of at most ALPHA. The bets are two-sample e-values (Turner, Ly and Grünwald, arXiv:2106.02693). The money is paid in a
little at a time, as in e-detectors (Shin, Ramdas and Rinaldo), so that a late change still finds some.
"""

import numpy as np
from scipy import special

from ..fairness.limits import Limit

ALPHA = 0.05
_EXCESSES = np.array([0.005, 0.01, 0.02, 0.04, 0.08, 0.16])[:, None, None]
"""One bet is tuned to each, at rates near a half."""
_SHARES_AT_STAKE = np.array([0.005, 0.015, 0.04, 0.1, 0.25, 0.5])
BETS = len(_SHARES_AT_STAKE)
_SHARES_HALF_PAID_IN_BY = {4: 0.2, 100: 0.8}
"""By batch. A life of monthly batches is short, and one of daily batches long."""
_GUESSES_WITHOUT_A_PAST = 0.03, 0.15, 0.5, 0.85, 0.97
_MOST_LOG_WEALTH = 50.0
_ROWS_OF_THE_TIGHTEST_BOUND = 100


def money_for(batch: int) -> float:
    """For the batches from 0 on, these add up to 1."""
    return sum(share * half / ((half + batch) * (half + batch + 1)) for half, share in _SHARES_HALF_PAID_IN_BY.items())


def settle(wealth: np.ndarray, money: float, open_bets: np.ndarray, log_gains: np.ndarray) -> np.ndarray:
    """Shares the money among the open bets, and plays those. Capping a gain only takes money away."""
    staked = wealth + money * open_bets / (BETS * open_bets.sum())
    with np.errstate(divide="ignore"):
        return np.exp(np.minimum(np.log(staked) + np.where(open_bets, log_gains, 0), _MOST_LOG_WEALTH))


def log_gains_on_gaps(
    limit: Limit, rows: np.ndarray, events: np.ndarray, earlier_rates: np.ndarray | None
) -> np.ndarray:
    """Entry [bet, g, h] bets that g's rate is too far above h's. A bad guess of the rates costs only power."""
    a, _, d = map(float, limit.inequality(np.float64(limit.slack)))  # type: ignore[arg-type]
    guesses = (
        [np.full(len(rows), each) for each in _GUESSES_WITHOUT_A_PAST] if earlier_rates is None else [earlier_rates]
    )
    each = [_log_gains(a, d, np.maximum(rows, 1), events, guess) for guess in guesses]
    return each[0] if len(each) == 1 else special.logsumexp(each, axis=0) - np.log(len(each))


def _log_gains(a: float, d: float, rows: np.ndarray, events: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """Against `a * rate[g] - rate[h] <= d`. Any p and q on that line give a fair bet; the nearest give the best."""
    rows_g, events_g, guess_g, noise = rows[:, None], events[:, None], guess[:, None], guess * (1 - guess) / rows
    pull = a * noise[:, None] / (a * a * noise[:, None] + noise)
    edge = 1e-3 * (1 - d / a)
    p = np.clip(guess_g - (a * guess_g - guess - d) * pull, d / a + edge, 1 - edge)
    q = a * p - d
    spread_g, spread_h = a * a * p * (1 - p), q * (1 - q)
    stake = _EXCESSES * np.sqrt(2 * (spread_g + spread_h)) / (spread_g / rows_g + spread_h / rows)
    stake = np.minimum(stake, 0.9 * np.minimum(rows_g / (a * p), rows / (1 - q)))  # no row may lose it all
    u, v = stake * a / rows_g, stake / rows
    of_g = events_g * np.log1p(u * (1 - p)) + (rows_g - events_g) * np.log1p(-u * p)
    return of_g + events * np.log1p(-v * (1 - q)) + (rows - events) * np.log1p(v * q)


def log_gains_on_a_cap(losses: np.ndarray, cap: float) -> list[np.ndarray]:
    """Each row's, for each bet that the mean loss is over the cap. They are fair however heavy the losses' tail."""
    return [np.log1p(share * (losses / cap - 1)) for share in _SHARES_AT_STAKE]


def tail_for_all_time(rows: float) -> float:
    """At this tail an ordinary interval is Robbins' confidence sequence, which holds at every size at once."""
    growth = rows / _ROWS_OF_THE_TIGHTEST_BOUND
    return float(special.ndtr(-np.sqrt((1 + 1 / growth) * np.log((1 + growth) / ALPHA**2))))
