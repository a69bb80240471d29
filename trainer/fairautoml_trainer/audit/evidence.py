"""What a search and its audit found. It is stored with the run, and reused whenever the same inputs come again."""

from typing import Any, Literal

from fairautoml_api.status import ConstraintResult, EvidenceKind, Spend, StatusModel, Trials, Verdict

from ..data.sets import DataFacts


class Figure(StatusModel):
    """A value on the audit rows, with its 95% interval."""

    value: float
    lower: float
    upper: float | None = None


class GroupResult(StatusModel):
    constraint: str
    comparison: str
    group: str
    constrained: bool
    rows: int
    value: float | None = None
    """Absent for under 10 people, about whom it would say too much."""
    lower: float | None = None
    upper: float | None = None


class Audit(StatusModel):
    loss: float | None = None
    """Absent, with `constant_loss`, if the table has no outcomes."""
    constant_loss: float | None = None
    unconstrained_loss: float | None = None
    constraints: list[ConstraintResult]
    groups: list[GroupResult]
    evidence: EvidenceKind = "Holdout"
    """What `constraints` and `groups` are measured on. The losses are always the audit rows'."""
    holdout: list[ConstraintResult] | None = None
    """Under CrossFitted, the constraints on the audit rows alone."""
    notes: list[str]
    learner: str | None = None
    """Absent, with `lottery`, for a model that was made elsewhere."""
    mitigation: str | None = None
    lottery: bool | None = None
    reads_attributes: bool = False

    @property
    def is_no_better_than_a_constant(self) -> bool:
        return self.loss is not None and self.constant_loss is not None and self.loss >= self.constant_loss

    @property
    def worst(self) -> ConstraintResult:
        return max(self.constraints, key=lambda result: result.severity)

    @property
    def verdict(self) -> Verdict:
        return self.worst.verdict


class Evidence(StatusModel):
    format_version: Literal[1, 2] = 2
    data: DataFacts
    loss_name: str
    trials: Trials = Trials()
    spend: Spend = Spend()
    search_seconds: float = 0
    cross_validated: bool = False
    went_stale: bool = False
    """Whether the search stopped before its budget, as no further trial was worth its cost."""
    audit: Audit | None = None
    """Absent if the search found no model to audit."""
    nearest_miss: str | None = None
    """Without an audit: how near the fairest useful trial came, if there was a useful one."""
    model_uri: str | None = None
    config: dict[str, Any] | None = None
    """The audited model's hyperparameters."""
