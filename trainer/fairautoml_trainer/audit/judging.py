"""The one judge: from any model's decisions on some people to its verdict. It reads no file and keeps no state."""

from collections.abc import Iterator
from dataclasses import dataclass

from fairautoml_api.spec.fairness import RATE_METRICS

from ..decision import at_every_cut_off
from ..fairness.constraint import Policy, comparison_count
from ..fairness.estimates import Estimates
from ..fairness.limits import TAIL, MinRatio
from ..samples import Predictions, Sample
from ..wording import listing
from .evidence import AtRate, Audit, CutOff
from .groups import caveats, coverage, group_results, uneven_outcomes


@dataclass(frozen=True)
class Observations:
    sample: Sample
    """The groups, and any outcomes, weights and people."""
    predictions: Predictions
    reads_attributes: bool = False
    design_effect: float = 1.0
    """The limits' intervals are those of this many times fewer rows."""
    threshold: float | None = None
    """The probability at the model's cut-off, if that is known and the same for everyone."""

    def estimates(self, policy: Policy) -> list[list[Estimates]]:
        """For each constraint, of each cut-off's comparisons in turn."""
        decisions = at_every_cut_off(policy.rule, self.sample, self.predictions)
        found = (constraint.estimates(self.sample, decisions) for constraint in policy.constraints)
        return [[each.on_more_rows(1 / self.design_effect) for each in own] for own in found]


def judge(observations: Observations, policy: Policy) -> Audit:
    """Measures the loss and each constraint. `Limit.verdict` gives each its verdict; the worst is the model's."""
    sample, loss, constraints = observations.sample, policy.loss, policy.constraints
    decisions, estimates = observations.predictions.decisions, observations.estimates(policy)
    results = [c.judge(own, comparison_count(estimates)) for c, own in zip(constraints, estimates, strict=True)]
    for result, constraint in zip(results, constraints, strict=True):
        result.coverage = (
            coverage(constraint, sample) if any(c.needs_outcomes for c in constraint.comparisons) else None
        )
    has_outcomes = len(sample.outcomes) > 0
    return Audit(
        loss=loss.of(sample, observations.predictions) if has_outcomes else None,
        constant_loss=loss.of_the_best_constant(sample) if has_outcomes else None,
        cut_off=_cut_off(observations, policy),
        constraints=results,
        range=list(_across_the_range(observations, policy, estimates)),
        groups=[each for c in constraints for each in group_results(c, sample, decisions, loss.target.classes)],
        notes=[
            *(note for constraint in constraints for note in caveats(constraint, sample, decisions)),
            *dict.fromkeys(note for constraint in constraints for note in uneven_outcomes(constraint, sample)),
            *_favorable_label_notes(policy),
        ],
        reads_attributes=observations.reads_attributes,
    )


def _cut_off(observed: Observations, policy: Policy) -> CutOff | None:
    if (target := policy.loss.target).classes != 2:
        return None
    shown = 1 if target.favorable is None else target.favorable
    return CutOff(
        label=str(target.labels[shown]),
        rate=observed.sample.mean(observed.predictions.decisions == shown),
        positive_label=str(target.labels[1]),
        threshold=observed.threshold,
    )


def _across_the_range(observed: Observations, policy: Policy, estimates: list[list[Estimates]]) -> Iterator[AtRate]:
    """The rates share the chance of a miss, so their intervals hold all at once. The verdict's own interval is
    narrower, as it need only cover the worst of them."""
    if not (rule := policy.rule) or not rule.rates:
        return
    assert observed.predictions.probabilities is not None
    thresholds = rule.cut_offs(observed.sample, observed.predictions.probabilities, rule.rates).clip(0, 1)
    count, tail = sum(len(each.comparisons) for each in policy.constraints), TAIL / len(rule.rates)
    for place, (rate, threshold) in enumerate(zip(rule.rates, thresholds, strict=True), 1):
        results = [
            constraint.judge(own[place * len(constraint.comparisons) :][: len(constraint.comparisons)], count, tail)
            for constraint, own in zip(policy.constraints, estimates, strict=True)
        ]
        yield AtRate(favorable_rate=rate, threshold=threshold, constraints=results)


def _favorable_label_notes(policy: Policy) -> list[str]:
    """Among several classes, equal rates of one label say nothing of another's."""
    target = policy.loss.target
    if target.classes <= 2 or target.positive is None or target.favorable in (None, target.positive):
        return []
    positive, favorable = (listing([target.labels[code or 0]]) for code in (target.positive, target.favorable))
    return [
        f"{constraint.name} limits the label {positive}, and not the favourable {favorable}."
        for constraint in policy.constraints
        if constraint.metric in RATE_METRICS
        and not (constraint.metric == "DemographicParity" and isinstance(constraint.limit, MinRatio))
    ]
