"""What a run reports: an `Outcome` from the trainer, which the operator extends to the resource's `Status`."""

import json
from contextlib import suppress
from enum import StrEnum
from typing import ClassVar, Literal, Self

from pydantic import ConfigDict
from pydantic_core import from_json

from .base import Model

Verdict = Literal["Confirmed", "Passed", "Inconclusive", "Failed"]
EvidenceKind = Literal["Holdout", "CrossFitted"]
VERDICTS: tuple[Verdict, ...] = ("Confirmed", "Passed", "Inconclusive", "Failed")
Phase = Literal["Pending", "Running", "Suspended", "Succeeded", "Failed"]

EXIT_RETRY, EXIT_BAD_INPUT, EXIT_NO_MODEL = 1, 2, 3
TERMINATION_MESSAGE_BYTES = 4096


class Reason(StrEnum):
    """Why a run ended, with the trainer's exit code for it."""

    exit_code: int

    def __new__(cls, name: str, exit_code: int) -> Self:
        member = str.__new__(cls, name)
        member._value_, member.exit_code = name, exit_code
        return member

    @classmethod
    def named(cls, name: str) -> "Reason":
        return next(reason for reason in cls if reason == name)

    REGISTERED = "Registered", 0
    UNCHANGED = "Unchanged", 0
    AUDIT_PASSED = "AuditPassed", 0
    CHECKED = "Checked", 0
    RELEASED = "Released", 0
    NO_BREACH = "NoBreach", 0
    BREACHED = "Breached", EXIT_NO_MODEL
    NO_FAIR_MODEL = "NoFairModel", EXIT_NO_MODEL
    NO_USEFUL_MODEL = "NoUsefulModel", EXIT_NO_MODEL
    NO_TRIAL_FINISHED = "NoTrialFinished", EXIT_NO_MODEL
    AUDIT_FAILED = "AuditFailed", EXIT_NO_MODEL
    INVALID_SPEC = "InvalidSpec", EXIT_BAD_INPUT
    INVALID_DATA = "InvalidData", EXIT_BAD_INPUT
    INVALID_MODEL = "InvalidModel", EXIT_BAD_INPUT
    DATA_NOT_FOUND = "DataNotFound", EXIT_BAD_INPUT
    COLUMN_NOT_FOUND = "ColumnNotFound", EXIT_BAD_INPUT
    LABEL_NOT_FOUND = "LabelNotFound", EXIT_BAD_INPUT
    GROUP_TOO_SMALL = "GroupTooSmall", EXIT_BAD_INPUT
    LIMIT_NOT_MEASURABLE = "LimitNotMeasurable", EXIT_BAD_INPUT
    TABLE_TOO_LARGE = "TableTooLarge", EXIT_BAD_INPUT
    NOT_ENOUGH_MEMORY = "NotEnoughMemory", EXIT_BAD_INPUT
    REGISTRY_UNUSABLE = "RegistryUnusable", EXIT_BAD_INPUT
    VERSION_NOT_FOUND = "VersionNotFound", EXIT_BAD_INPUT
    VERSION_NOT_PASSED = "VersionNotPassed", EXIT_BAD_INPUT
    ALIAS_MOVED = "AliasMoved", EXIT_BAD_INPUT
    ACCESS_DENIED = "AccessDenied", EXIT_RETRY
    DATA_CHANGING = "DataChanging", EXIT_RETRY
    STORAGE_UNAVAILABLE = "StorageUnavailable", EXIT_RETRY
    REGISTRY_UNAVAILABLE = "RegistryUnavailable", EXIT_RETRY
    RAY_UNAVAILABLE = "RayUnavailable", EXIT_RETRY
    OPERATOR_UNAVAILABLE = "OperatorUnavailable", EXIT_RETRY
    TRIALS_FAILED = "TrialsFailed", EXIT_RETRY
    INTERRUPTED = "Interrupted", EXIT_RETRY
    INTERNAL_ERROR = "InternalError", EXIT_RETRY


def short(number: float) -> float:
    return float(f"{number:.6g}")


class StatusModel(Model):
    model_config = ConfigDict(validate_by_name=True)


class ModelRef(StatusModel):
    uri: str
    """Where MLflow loads the audited model from, registered or not."""
    name: str
    """The registered model's name."""
    version: str | None = None
    """The version, if the model was registered and has not been deleted."""
    holds_alias: bool | None = None
    """Whether the job's alias pointed at that version when the run ended. It does not if the incumbent is clearly
    better, or a person has moved it."""
    alias_version: str | None = None
    """The version that the alias pointed at then, if any."""
    tracking_uri: str | None = None
    """The MLflow server."""


class Coverage(StatusModel):
    group: str
    """The group's name."""
    share: float
    """The share of its audit rows that have an outcome."""


class ConstraintResult(StatusModel):
    name: str
    """The constraint's name."""
    value: float
    """The gap, ratio or worst group's loss."""
    lower: float
    """The lower end of the value's 95% interval."""
    upper: float
    """The upper end of the value's 95% interval."""
    max_difference: float | None = None
    """The limit, if it is a difference."""
    min_ratio: float | None = None
    """The limit, if it is a ratio."""
    max_loss: float | None = None
    """The limit, if it is a loss."""
    verdict: Verdict
    """How the value and its interval stand to the limit."""
    coverage: list[Coverage] | None = None
    """If it needs outcomes and some are missing: how much of each group it speaks of. In a status, the lowest 8."""

    @property
    def limit(self) -> float:
        return next(limit for limit in (self.max_difference, self.min_ratio, self.max_loss) if limit is not None)

    @property
    def severity(self) -> tuple[int, float]:
        """Sorts the worst last: by verdict, then by how much of its limit it uses up."""
        used = self.limit / max(self.value, 1e-12) if self.min_ratio else self.value / self.limit
        return VERDICTS.index(self.verdict), used

    def shortened(self) -> Self:
        return self.model_copy(update={name: short(getattr(self, name)) for name in ("value", "lower", "upper")})


class WorstConstraint(StatusModel):
    name: str
    """The constraint's name."""
    value: float
    """Its gap, ratio or worst group's loss."""
    limit: str
    """Its limit, such as <=0.05 or >=0.8."""

    @classmethod
    def of(cls, result: ConstraintResult) -> Self:
        limit = f"{'>=' if result.min_ratio else '<='}{result.limit:.12g}"
        return cls(name=result.name, value=short(result.value), limit=limit)


class Incumbent(StatusModel):
    alias: str
    """The job's alias, or champion; or (incumbent) for spec.incumbent, where that is neither."""
    version: str
    """The version that held it when this run ended."""
    source: str | None = None
    """For spec.incumbent, its column or URI."""
    not_comparable: str | None = None
    """Why it could not be judged on this run's audit rows. It then has no figures."""
    rows: int | None = None
    """How many of this run's audit rows it was judged on: those that it provably never saw."""
    loss: float | None = None
    """Its loss on them."""
    verdict: Verdict | None = None
    """Its verdict on them, under this spec's constraints."""
    passes: bool | None = None
    """Whether it would be registered today. Where the audit rows are too few for a verdict, its own stands
    unless they show Failed."""
    recent_rows: int | None = None
    """How many rows have arrived since it was trained, if they are enough to judge it on."""
    recent_verdict: Verdict | None = None
    """Its verdict on all of those. With Failed it does not pass."""
    changed: float | None = None
    """The share of its decisions on the audit rows that the new model changes; in regression, the mean change."""
    replaced: bool = False
    """Whether this run moved the alias away from it."""


class Tally(StatusModel):
    def __add__(self, other: Self) -> Self:
        return self.model_copy(update={name: round(value + getattr(other, name), 3) for name, value in self})

    def beyond(self, other: Self) -> Self:
        """What this has more than the other; never less than 0."""
        return self.model_copy(update={name: max(round(value - getattr(other, name), 3), 0) for name, value in self})


class Trials(Tally):
    search: int = 0
    """Trials without mitigation."""
    mitigation: int = 0
    """Trials with mitigation."""


class Spend(Tally):
    search_seconds: float = 0
    """Worker-seconds in trials without mitigation."""
    effective_mitigation_seconds: float = 0
    """Worker-seconds in mitigations that gave the best fair model so far, or the chosen one."""
    wasted_mitigation_seconds: float = 0
    """Worker-seconds in the other mitigations, stopped ones included."""


class Usage(StatusModel):
    trials: Trials = Trials()
    """How many trials."""
    spend: Spend = Spend()
    """What they cost."""

    def beyond(self, other: "Usage") -> "Usage":
        return Usage(trials=self.trials.beyond(other.trials), spend=self.spend.beyond(other.spend))


class Ending(StatusModel):
    """How a pod's work stands, whatever the kind."""

    phase: Phase = "Pending"
    """Where the run stands."""
    reason: str | None = None
    """Why, in one word, such as Registered, AuditFailed, Released, Breached or InvalidData."""
    message: str | None = None
    """What happened, and what to do about it."""

    long_fields: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def ended(cls, reason: Reason, message: str) -> Self:
        return cls(phase="Failed" if reason.exit_code else "Succeeded", reason=reason.value, message=message)

    @property
    def exit_code(self) -> int:
        return next((reason.exit_code for reason in Reason if reason == self.reason), EXIT_RETRY)

    def termination_message(self) -> str:
        """JSON that fits a container's limit."""
        cut = self.model_copy(deep=True)
        while len((text := cut._with_long_fields_last()).encode()) > TERMINATION_MESSAGE_BYTES:
            if not cut.drop_a_detail():
                cut.message = (cut.message or "")[: len(cut.message or "") * 9 // 10] + "…"
        return text

    def drop_a_detail(self) -> bool:
        """Returns False if the message is to give way instead."""
        return False

    def _with_long_fields_last(self) -> str:
        fields = self.to_json_dict()
        fields |= {name: fields.pop(name) for name in self.long_fields if name in fields}
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_termination_message(cls, text: str) -> Self | None:
        """The kubelet shares 12 KiB among a pod's containers, so beside sidecars only the start may be left."""
        with suppress(ValueError):
            return cls.model_validate_json(text)
        with suppress(ValueError, TypeError, LookupError):
            fields = dict(from_json(text, allow_partial="trailing-strings"))
            name, unfinished = fields.popitem()
            if name == "message":
                fields[name] = f"{unfinished}…"
            elif isinstance(unfinished, list):
                fields[name] = unfinished[:-1] or None
            fields["message"] = f"{fields.get('message', '')} The pod's log has the whole message.".lstrip()
            return cls.model_validate(fields) if "reason" in fields else None
        return None


class Outcome(Ending):
    verdict: Verdict | None = None
    """The verdict of the model's worst constraint."""
    evidence: EvidenceKind | None = None
    """What the verdict rests on: the audit rows alone (Holdout), or those and cross-fitted decisions on all the other
    rows (CrossFitted)."""
    model: ModelRef | None = None
    """The model that was audited."""
    loss_name: str | None = None
    """The loss that the search minimised."""
    loss: float | None = None
    """The model's loss on the audit rows."""
    unconstrained_loss: float | None = None
    """The audit loss of the best trial without mitigation, fair or not. Absent if the strategy ran none."""
    constraints: list[ConstraintResult] | None = None
    """Each constraint, measured on the rows that `evidence` names."""
    worst_constraint: WorstConstraint | None = None
    """Of the constraints with the worst verdict, the one that is least within its limit."""
    champion: Literal["Passes", "Fails", "NotComparable"] | None = None
    """How the version that was @champion when the run ended stands on the audit rows, if there was one."""
    data_fingerprint: str | None = None
    """The start of a hash of the table's content."""
    holders: list[Incumbent] | None = None
    """The earlier versions that held the job's alias and champion, and any spec.incumbent, judged on the same rows."""
    trials: Trials | None = None
    """The trials of this run."""
    spend: Spend | None = None
    """Where this run's budget went."""
    whole_search: Usage | None = None
    """The search behind the result, if all of it was done for this request, by whichever pods."""
    run_id: str | None = None
    """The MLflow run that holds the trials and the evidence."""

    long_fields: ClassVar[tuple[str, ...]] = ("holders", "constraints", "message")

    def drop_a_detail(self) -> bool:
        """Further constraints' coverage gives way first, then the message, then the best-met constraints."""
        if covered := [result for result in self.constraints or [] if result.coverage][1:]:
            covered[-1].coverage = None
        elif self.constraints and len(self.message or "") <= 200:
            self.constraints.remove(min(self.constraints, key=lambda result: result.severity))
        else:
            return False
        return True
