"""What a card holds. docs/model-card.schema.json is made from this."""

import json
from typing import Any, Literal

from fairautoml_api.status import ConstraintResult, Incumbent, StatusModel, Verdict

from ...data.layout import DataObject
from ...data.sets import DataFacts
from ...search.records import TrialPoint
from ..evidence import Audit, Figure


class GroupFigures(StatusModel):
    """One model in one group. A figure is absent where it does not apply, or under 10 people are behind it."""

    selection_rate: Figure | None = None
    """The share that gets the favourable label, or where the spec names none, the positive one."""
    impact_ratio: Figure | None = None
    """The selection rate over the reference group's."""
    true_positive_rate: Figure | None = None
    false_positive_rate: Figure | None = None
    error: Figure | None = None
    """The error rate, or for regression the MSE or MAE."""
    mean_prediction: Figure | None = None
    is_reference: bool = False


class Group(StatusModel):
    name: str
    rows: int
    constrained: bool
    coverage: Figure | None = None
    """The share that has an outcome, which the error and the true and false positive rates need. Absent if all have."""
    model: GroupFigures | None = None
    unconstrained: GroupFigures | None = None
    selection_change: Figure | None = None
    """From the unconstrained model to this one."""
    error_change: Figure | None = None
    effect: Literal["Gained", "Lost", "Rose", "Fell", "Unclear"] | None = None
    """By the interval of the selection change; in regression, of the error change. Without a favourable
    label, selection only rose or fell."""


class Breakdown(StatusModel):
    attributes: list[str]
    favorable_label: str | None = None
    """Only if the spec names one."""
    positive_label: str | None = None
    """What the true and false positive rates are of."""
    groups: list[Group]


class Importance(StatusModel):
    feature: str
    change: float
    """When its values are shuffled: the share of decisions that change, or for regression the mean change."""
    loss_increase: float | None = None
    """Under a loss of probabilities, the increase in the error rate."""


class Proxy(StatusModel):
    attribute: str
    feature: str
    association: float
    """Cramér's V with a correction for chance: 0 says nothing of the attribute, and 1 gives it away."""


class Precision(StatusModel):
    constraint: str
    smallest_group: str
    smallest_group_rows: int
    noise: float
    """How far the constraint's value can be off by chance: 1.96 standard errors of its noisiest pair."""


class SearchLimit(StatusModel):
    constraint: str
    limit: float
    ideal: float


class Search(StatusModel):
    seconds: float
    budget_seconds: float
    went_stale: bool
    cross_validated: bool
    limits: list[SearchLimit]
    trials: list[TrialPoint]


class Lineage(StatusModel):
    resource: str
    """NAMESPACE/NAME."""
    spec: dict[str, Any]
    git_revision: str | None = None
    image: str | None = None
    libraries: dict[str, str]
    objects: list[DataObject]
    made_at: str
    run_id: str | None = None
    model_uri: str | None = None


class Governance(StatusModel):
    owner: str | None = None
    intended_use: str | None = None
    limits: str | None = None


class IncumbentReport(Incumbent):
    constraints: list[ConstraintResult] = []
    same_settings: bool = False
    new_loss: float | None = None
    """The new model's, on the same rows."""
    clearly_better: bool = False
    """Whether its loss is below the new model's by two paired standard errors."""


class Decision(StatusModel):
    passed: bool
    reason: str
    message: str
    minimum_verdict: Verdict
    audits_on_this_data: int | None = None
    failed_audits_on_this_data: int | None = None


class Card(StatusModel):
    format_version: Literal[1, 2] = 2
    model_name: str
    decision: Decision | None = None
    """Absent only in format 1, while a run was under way."""
    governance: Governance = Governance()
    target: str
    loss_name: str
    data: DataFacts
    audit: Audit | None = None
    """Absent if there was no model to audit."""
    holders: list[IncumbentReport] = []
    breakdowns: list[Breakdown]
    drivers: list[Importance] = []
    proxies: list[Proxy]
    unused_columns: list[str] = []
    """Would-be features that have one value in the training rows, or only rare ones."""
    resolution: list[Precision] = []
    search: Search | None = None
    lineage: Lineage


def json_schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | Card.model_json_schema(by_alias=True), indent=1, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    print(json_schema(), end="")
