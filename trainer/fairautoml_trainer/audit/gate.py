"""The gate: decides from the evidence whether a model may be registered, and puts the result into words."""

from fairautoml_api.spec import FairnessSpec
from fairautoml_api.status import VERDICTS, ConstraintResult, Outcome, Reason, WorstConstraint, short

from ..wording import figure, listing
from .evidence import Audit, Evidence

_RECONSIDER = "check that the features can predict the target, or raise search.budget"
_IF_FAILED = (
    "chance cannot explain that, so the model must change: its card shows the groups and the features behind it"
)
_IF_IN_DOUBT = "only more rows can settle that, as rerunning until it passes proves nothing"
_IF_RECENT = (
    "retrain when more have come. The search aims at them once it can tell that the population has shifted, for which"
    " it must draw its own sets, and needs data.timeColumn if old rows are dropped or corrected"
)
_MOST_GROUPS_IN_A_STATUS = 8


def refusal(evidence: Evidence, fairness: FairnessSpec) -> tuple[Reason, str] | None:
    """Returns why a search gave no model to register, or None if its model passes."""
    audit, trials = evidence.audit, evidence.trials.search + evidence.trials.mitigation
    if audit is None and evidence.beyond_tolerance:
        reach = f"the fairest within it had {evidence.nearest_miss}" if evidence.nearest_miss else "none was within it"
        return Reason.NO_FAIR_MODEL, (
            f"No model that meets the limits is surely within fairness.maxLossIncrease: {reach}. The card's"
            " alternatives show what the limits cost."
        )
    if audit is None and evidence.kept_directions:
        reach = f"the best within reach was {evidence.nearest_miss}" if evidence.nearest_miss else "none was useful"
        return Reason.NO_FAIR_MODEL, (
            f"To approach the limits, mitigation turned round the direction of {listing(evidence.kept_directions)}."
            f" With that forbidden, none of {trials} trials met them with room for chance: {reach}. If you can"
            " defend a model that treats such a feature backwards, set model.otherDirections: Free; otherwise bring"
            " other features."
        )
    if audit is None and evidence.nearest_miss:
        return Reason.NO_FAIR_MODEL, (
            f"None of {trials} trials was both useful and within the limits (the nearest had {evidence.nearest_miss});"
            " raise search.budget (and any maxTrials), try another mitigation, or look at the card's alternatives."
        )
    if audit is None:
        return Reason.NO_USEFUL_MODEL, f"None of {trials} trials beat giving everyone the same answer; {_RECONSIDER}."
    return shortcoming(audit, fairness)


def shortcoming(audit: Audit, fairness: FairnessSpec) -> tuple[Reason, str] | None:
    """Returns why an audited model does not pass, or None."""
    if audit.reads_attributes and fairness.attributes_at_prediction == "Forbid":
        return Reason.AUDIT_FAILED, (
            f"The model reads an attribute ({listing(fairness.attributes)}) when it predicts, which"
            f" fairness.attributesAtPrediction forbids; use a model that does not. Its verdict is {audit.verdict}:"
            f" {describe(audit)}."
        )
    if audit.is_no_better_than_a_constant:
        return Reason.NO_USEFUL_MODEL, (
            f"On the audit rows the model's loss of {figure(audit.loss or 0)} does not beat the"
            f" {figure(audit.constant_loss or 0)} of giving everyone the same answer; {_RECONSIDER}."
        )
    if VERDICTS.index(audit.verdict) > VERDICTS.index(minimum := fairness.minimum_verdict):
        advice = _IF_FAILED if audit.verdict == "Failed" else _IF_IN_DOUBT
        return Reason.AUDIT_FAILED, (
            f"The verdict is {audit.verdict}, below fairness.minimumVerdict {minimum}: {describe(audit)}; {advice}."
        )
    for recent in audit.recent if fairness.population == "Auto" else ():
        if recent.worst.verdict == "Failed":
            rows = f"{recent.rows:,} of the rows that have arrived since version {recent.since_version} was trained"
            return Reason.AUDIT_FAILED, f"The model fails on {rows}: {against_its_limit(recent.worst)}; {_IF_RECENT}."
    return None


def describe(audit: Audit) -> str:
    result, rows = audit.worst, "all rows, cross-fitted," if audit.evidence == "CrossFitted" else "the audit rows"
    rates = [each.favorable_rate for each in audit.range]
    worst = f", at its worst from a favourable rate of {rates[0]:g} to {rates[-1]:g}," if rates else ""
    return f"on {rows} {against_its_limit(result, worst)}"


def against_its_limit(result: ConstraintResult, remark: str = "") -> str:
    return (
        f"{result.name}{remark} is {figure(result.value)} (95% interval {figure(result.lower)} to"
        f" {figure(result.upper)}) against a limit of {result.limit:,.12g}"
    )


def outcome_of(evidence: Evidence, reason: Reason, message: str) -> Outcome:
    outcome = Outcome.ended(reason, message)
    outcome.loss_name, outcome.data_fingerprint = evidence.loss_name, evidence.data.fingerprint[:16]
    if audit := evidence.audit:
        stop = f"The search stopped after {evidence.search_seconds:.0f} s, as no further trial was worth its cost."
        outcome.message = " ".join([message, *audit.notes, *([stop] if evidence.went_stale else [])])
        outcome.verdict, outcome.evidence, outcome.loss = (
            audit.verdict,
            audit.evidence,
            audit.loss and short(audit.loss),
        )
        outcome.unconstrained_loss = audit.unconstrained_loss and short(audit.unconstrained_loss)
        outcome.constraints = list(map(_for_status, audit.constraints))
        outcome.worst_constraint = WorstConstraint.of(audit.worst)
    return outcome


def _for_status(result: ConstraintResult) -> ConstraintResult:
    result = result.shortened()
    result.coverage = (
        result.coverage and sorted(result.coverage, key=lambda each: each.share)[:_MOST_GROUPS_IN_A_STATUS]
    )
    return result
