"""What a card holds. docs/model-card.schema.json is made from this."""

import json
from functools import cache
from typing import Any, Literal

from fairautoml_api.status import ConstraintResult, Incumbent, StatusModel, Verdict

from ...data.layout import DataObject
from ...data.sets import DataFacts
from ...search.records import TrialPoint
from ..evidence import Audit, Figure

DECLARED = "(incumbent)"


class _ScoreFigures(StatusModel):
    selection_rate: Figure | None = None
    """The share that gets the favourable label, or where the spec names none, the positive one."""
    bad_rate: Figure | None = None
    """Of those who get the favourable label, the share whose outcome is the other."""
    auc: Figure | None = None
    calibration: Figure | None = None
    """The mean probability of the positive label, less the share that has it."""


class Overall(_ScoreFigures):
    """One model of two classes, on all the audit rows."""

    base_rate: Figure | None = None
    """The share whose outcome is the positive label."""


class GroupFigures(_ScoreFigures):
    """One model in one group. A figure is absent where it does not apply, or under 10 people are behind it."""

    standardized_difference: Figure | None = None
    """The mean probability of the selected label less the reference group's, in standard deviations."""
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
    base_rate: Figure | None = None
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
    """Under a loss of probabilities, the increase in the balanced error rate."""
    unconstrained_loss_increase: float | None = None
    """The same of the unconstrained model, for the leading proxies. Shuffling a feature that only corrects a gap raises
    the loss too, so this is what shows whether it adds accuracy."""


class Proxy(StatusModel):
    attribute: str
    feature: str
    association: float
    """Cramér's V with a correction for chance: 0 says nothing of the attribute, and 1 gives it away."""


class JointProxy(StatusModel):
    """How well the features together tell an attribute's most recognisable group from the others."""

    attribute: str
    group: str
    auc: float
    features: list[str]
    """Those that do most of it."""


class FeatureEffect(StatusModel):
    """The mean probability of the positive label, or the mean prediction, if everyone had each of these values."""

    feature: str
    values: list[str]
    is_ordered: bool
    model: list[float]
    unconstrained: list[float]


class RatioAtRate(Figure):
    rate: float
    """The share of the audit rows that is selected."""


class RatioCurve(StatusModel):
    """The ratio of selection rates between a constraint's groups, if the score were cut elsewhere."""

    constraint: str
    model: list[RatioAtRate]
    unconstrained: list[RatioAtRate]


class FrontierPoint(StatusModel):
    """A model that could be served, on the search's held-out rows, with 95% intervals."""

    loss: float
    loss_lower: float
    loss_upper: float
    value: float
    """Of the constraint that the least fair of these models is furthest from."""
    lower: float
    upper: float
    constraints: list[ConstraintResult]
    extra_loss: Figure
    """Paired, beyond the pick's; without one, beyond the unconstrained model's."""
    affordable: bool | None = None
    """Whether it is surely within `maxLossIncrease`, if the spec has that."""
    unconstrained: bool = False
    picked: bool = False


class Change(StatusModel):
    """From an earlier model to the new one, on the audit rows."""

    attribute: str | None = None
    """Absent for everyone."""
    group: str
    changed: Figure | None = None
    """The share of decisions; in regression, the mean change."""
    gained: Figure | None = None
    """The share that gets the favourable label only from the new one."""
    lost: Figure | None = None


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
    recent_constraints: list[ConstraintResult] = []
    """On the rows that have arrived since it was trained."""
    same_settings: bool = False
    new_loss: float | None = None
    """The new model's, on the same rows."""
    clearly_better: bool = False
    """Whether its loss is below the new model's by two paired standard errors."""
    loss_name: str | None = None
    """Not the job's, if that needs probabilities and it has none."""
    overall: Overall | None = None
    new_overall: Overall | None = None
    changes: list[Change] = []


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
    version: str | None = None
    """Once it is registered."""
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
    overall: Overall | None = None
    unconstrained_overall: Overall | None = None
    ratio_curves: list[RatioCurve] = []
    frontier: list[FrontierPoint] = []
    """The least fair first."""
    drivers: list[Importance] = []
    effects: list[FeatureEffect] = []
    proxies: list[Proxy]
    joint_proxies: list[JointProxy] | None = None
    """Absent if they were not looked for."""
    unused_columns: list[str] = []
    """Would-be features that have one value in the training rows, or only rare ones."""
    resolution: list[Precision] = []
    search: Search | None = None
    lineage: Lineage


@cache
def json_schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | Card.model_json_schema(by_alias=True), indent=1, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    print(json_schema(), end="")
