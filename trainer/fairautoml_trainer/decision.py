"""The user's decision: where a score is cut, and at which other cut-offs the limits must hold too."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairautoml_api.spec import DecisionSpec, JobSpec

from .calibration import fit_rising_map
from .samples import Predictions, Sample, Target
from .serving.calibrators import RisingMap

# A gap changes smoothly with the rate, so the search, which measures it after every round, takes longer steps.
_AUDIT_STEP, _SEARCH_STEP = 0.01, 0.05
RATE_TOLERANCE = 0.005


@dataclass(frozen=True)
class DecisionRule:
    spec: DecisionSpec
    favorable: int
    threshold: float
    """The probability at which both decisions cost the same. For a favourable rate, a pilot model estimates it."""
    step: float = _AUDIT_STEP
    tolerance: float = RATE_TOLERANCE
    """How far tied scores may keep a model from the favourable rate."""

    @classmethod
    def of(cls, job: JobSpec, target: Target) -> "DecisionRule | None":
        if not job.cuts_a_score:
            return None
        spec = job.decision or DecisionSpec(threshold=0.5)
        costs = spec.costs and 1 / (1 + spec.costs.false_negative / spec.costs.false_positive)
        return cls(spec, 1 if target.favorable is None else target.favorable, costs or spec.threshold or 0.5)

    def for_the_search(self, sample: Sample, pilot: np.ndarray) -> "DecisionRule":
        """`pilot` are a plain model's log-odds. Rows that tie in them may be identical, and tie in any model."""
        if (rate := self.spec.favorable_rate) is None:
            return self.in_long_steps()
        threshold = fit_rising_map(sample, pilot).at(self.cut_offs(sample, pilot, [rate]))[0]
        at_the_cut = np.quantile(pilot, 1 - rate if self.favorable else rate, method="nearest")
        tolerance = RATE_TOLERANCE + sample.mean(pilot == at_the_cut) / 2
        return replace(self.in_long_steps(), threshold=float(threshold), tolerance=tolerance)

    def in_long_steps(self) -> "DecisionRule":
        """Nearby rates have nearly the same noise, so these say what the rows can measure."""
        return replace(self, step=_SEARCH_STEP)

    @property
    def cut_by(self) -> dict[str, Any]:
        """The fields that set the cut-off."""
        return self.spec.model_dump(by_alias=True, exclude_none=True, exclude={"range"})

    @property
    def rates(self) -> list[float]:
        """The favourable rates at which the range is measured."""
        if not self.spec.range:
            return []
        low, high = self.spec.range
        return np.linspace(low, high, math.ceil(round((high - low) / self.step, 9)) + 1).round(9).tolist()

    def cut_offs(self, sample: Sample, log_odds: np.ndarray, rates: list[float]) -> np.ndarray:
        """Each lies between two scores, where the favourable share of these rows is nearest to its rate."""
        order = np.argsort(log_odds)
        scores, totals = log_odds[order], sample.weighted(np.ones(len(order)))[order].cumsum()
        lasts = np.flatnonzero(np.diff(scores))
        between = np.r_[scores[0] - 1, (scores[lasts] + scores[lasts + 1]) / 2, scores[-1] + 1]
        below = np.r_[0, totals[lasts] / totals[-1], 1]
        wanted = 1 - np.array(rates) if self.favorable else rates
        return between[np.interp(wanted, below, np.arange(len(below))).round().astype(int)]

    def cut_off(self, sample: Sample, log_odds: np.ndarray, calibrator: RisingMap) -> float:
        if self.spec.favorable_rate is None:
            return calibrator.log_odds_at(self.threshold)
        return float(self.cut_offs(sample, log_odds, [self.spec.favorable_rate])[0])

    def apply(self, held_out: Sample, log_odds: np.ndarray) -> Predictions:
        """Calibrates and cuts scores of rows that the scorer was not fitted to."""
        calibrator = fit_rising_map(held_out, log_odds)
        past = log_odds - self.cut_off(held_out, log_odds, calibrator)
        return Predictions((past > 0).astype(np.int64), past, calibrator.at(log_odds))

    def favorable_rate(self, sample: Sample, decisions: np.ndarray) -> float:
        return sample.mean(decisions == self.favorable)

    def is_made_by(self, sample: Sample, decisions: np.ndarray) -> bool:
        """A model of few scores could meet a limit just by missing the rate."""
        rate = self.spec.favorable_rate
        return rate is None or abs(self.favorable_rate(sample, decisions) - rate) <= self.tolerance


def at_every_cut_off(rule: DecisionRule | None, sample: Sample, predictions: Predictions) -> np.ndarray:
    """A line of decisions for each cut-off that the limits must hold at: the model's own, then any range's."""
    if rule is None or not rule.rates:
        return predictions.decisions[None]
    assert predictions.log_odds is not None
    in_range = predictions.log_odds > rule.cut_offs(sample, predictions.log_odds, rule.rates)[:, None]
    return np.vstack([predictions.decisions > 0, in_range]).view(np.int8)
