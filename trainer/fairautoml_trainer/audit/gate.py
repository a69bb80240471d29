"""Decides from the evidence whether a model may be registered, and puts the result into words."""

from fairautoml_api.status import VERDICTS, ConstraintResult, Outcome, Reason, Verdict

from ..wording import figure
from .evidence import Audit, Evidence

_RECONSIDER = "check that the features can predict the target, or raise search.budget"


def refusal(evidence: Evidence, minimum: Verdict) -> tuple[Reason, str] | None:
    audit, trials = evidence.audit, evidence.trials.search + evidence.trials.mitigation
    if audit is None and evidence.nearest_miss:
        return Reason.NO_FAIR_MODEL, (
            f"None of {trials} trials was both useful and within the limits (the nearest had {evidence.nearest_miss});"
            " raise search.budget (and any maxTrials), loosen the limit, or try another mitigation."
        )
    if audit is None:
        return Reason.NO_USEFUL_MODEL, f"None of {trials} trials beat giving everyone the same answer; {_RECONSIDER}."
    return shortcoming(audit, minimum)


def shortcoming(audit: Audit, minimum: Verdict) -> tuple[Reason, str] | None:
    if audit.loss >= audit.constant_loss:
        return Reason.NO_USEFUL_MODEL, (
            f"On the audit rows the model's loss of {figure(audit.loss)} does not beat the"
            f" {figure(audit.constant_loss)} of giving everyone the same answer; {_RECONSIDER}."
        )
    if VERDICTS.index(audit.verdict) > VERDICTS.index(minimum):
        return Reason.AUDIT_FAILED, (
            f"The verdict is {audit.verdict}, below fairness.minimumVerdict {minimum}: {describe(audit.worst)};"
            " bring more rows or loosen the limit, as rerunning until it passes proves nothing."
        )
    return None


def describe(result: ConstraintResult) -> str:
    return (
        f"on the audit rows {result.name} is {figure(result.value)} (95% interval {figure(result.lower)} to"
        f" {figure(result.upper)}) against a limit of {result.limit:,.12g}"
    )


def outcome_of(evidence: Evidence, reason: Reason, message: str) -> Outcome:
    outcome = Outcome.ended(reason, message)
    outcome.loss_name = evidence.loss_name
    if audit := evidence.audit:
        stop = f"The search stopped after {evidence.search_seconds:.0f} s, as nothing had improved for long."
        outcome.message = " ".join([message, *audit.notes, *([stop] if evidence.went_stale else [])])
        outcome.verdict, outcome.loss = audit.verdict, short(audit.loss)
        outcome.unconstrained_loss = audit.unconstrained_loss and short(audit.unconstrained_loss)
        outcome.constraints = [
            result.model_copy(update={name: short(getattr(result, name)) for name in ("value", "lower", "upper")})
            for result in audit.constraints
        ]
    return outcome


def short(number: float) -> float:
    return float(f"{number:.6g}")
