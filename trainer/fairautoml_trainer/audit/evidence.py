"""What a search and its audit found. It is stored with the run, and reused whenever the same inputs come again."""

from typing import Any, Literal

from fairautoml_api.status import ConstraintResult, Spend, StatusModel, Trials, Verdict

from ..wording import row_counts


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


class DataFacts(StatusModel):
    fingerprint: str
    split_scheme: str
    train_rows: int
    validation_rows: int
    audit_rows: int
    blank_targets: int
    """Rows without an outcome. In format 1 they were left out; since then they count in selection rates."""
    duplicate_share: float
    copies: int = 0
    """Rows that were left out as copies of others."""

    @property
    def row_counts(self) -> str:
        sets = self.train_rows, self.validation_rows, self.audit_rows
        return row_counts(sets, self.duplicate_share, self.copies, self.blank_targets)


class Evidence(StatusModel):
    format_version: Literal[1, 2] = 2
    data: DataFacts
    loss_name: str
    trials: Trials = Trials()
    spend: Spend = Spend()
    search_seconds: float = 0
    cross_validated: bool = False
    went_stale: bool = False
    """Whether the search stopped before its budget, as nothing had improved for long."""
    audit: Audit | None = None
    """Absent if the search found no model to audit."""
    nearest_miss: str | None = None
    """Without an audit: how near the fairest useful trial came, if there was a useful one."""
    model_uri: str | None = None
    config: dict[str, Any] | None = None
    """The audited model's hyperparameters."""
