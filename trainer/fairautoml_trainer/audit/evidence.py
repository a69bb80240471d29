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


class CutOff(StatusModel):
    """The decision that a verdict on two classes is for."""

    label: str
    """The favourable one, or where the spec names none, the positive one."""
    rate: float
    """The share of the audit rows that get it."""
    positive_label: str
    threshold: float | None = None
    """The positive label is given where its probability is over this. Absent if that is not known, or no one figure."""
    is_the_models_own: bool = True
    """If not, the audit cut the model's probabilities as the spec says."""


class AtRate(StatusModel):
    favorable_rate: float
    threshold: float
    """The probability at which the judged rows have that rate."""
    constraints: list[ConstraintResult]
    """With intervals that hold at all the rates at once."""


class Direction(StatusModel):
    feature: str
    increasing: bool
    """Whether more of it raises the score: as the spec declares, or else as the plain model clearly shows."""
    held: Literal["Declared", "Kept"] | None = None
    """Why the model follows it in every row, if it does."""
    plain_exceptions: float | None = None
    """Given another row's value of it, the share of the plain model's decisions that move the other way."""
    exceptions: float | None = None
    """The same for this model."""
    turned: bool = False


class OnArrivals(StatusModel):
    """The constraints on those of the judged rows that have arrived since an incumbent was trained."""

    since_version: str
    rows: int
    constraints: list[ConstraintResult]

    @property
    def worst(self) -> ConstraintResult:
        return max(self.constraints, key=lambda result: result.severity)


class Audit(StatusModel):
    loss: float | None = None
    """Absent, with `constant_loss`, if the table has no outcomes."""
    constant_loss: float | None = None
    unconstrained_loss: float | None = None
    cut_off: CutOff | None = None
    """Absent in format 1, and where there are not two classes."""
    constraints: list[ConstraintResult]
    """Each at its worst, of the model's cut-off and any range."""
    range: list[AtRate] = []
    directions: list[Direction] = []
    no_reasons: str | None = None
    """Why a job's model cannot give reasons, if it cannot."""
    groups: list[GroupResult]
    evidence: EvidenceKind = "Holdout"
    """What `constraints` and `groups` are measured on. The losses are always the audit rows'."""
    holdout: list[ConstraintResult] | None = None
    """Under CrossFitted, the constraints on the audit rows alone."""
    recent: list[OnArrivals] = []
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
    frontier_seconds: float = 0
    cross_validated: bool = False
    went_stale: bool = False
    """Whether the search stopped before its budget, as no further trial was worth its cost."""
    audit: Audit | None = None
    """Absent if the search found no model to audit."""
    nearest_miss: str | None = None
    """Without an audit: how near the fairest useful trial came, if there was a useful one."""
    beyond_tolerance: bool = False
    """Without an audit: whether that was of the models within `maxLossIncrease`, as the fair ones cost more."""
    kept_directions: list[str] = []
    """Without an audit: the features that mitigations had turned round, and were then held to their direction in."""
    model_uri: str | None = None
    config: dict[str, Any] | None = None
    """The audited model's hyperparameters."""
