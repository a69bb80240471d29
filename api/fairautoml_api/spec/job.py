"""The whole spec, and the combinations of its parts that cannot work."""

from typing import Any, Literal

from ..base import Duration, IntOrString, Rule, SpecModel, is_extension, seconds_of
from ..logs import without_query
from .data import DataSpec
from .decision import DecisionSpec
from .fairness import RATE_METRICS, FairnessSpec
from .governance import GovernanceSpec
from .incumbent import IncumbentSpec
from .mitigations import (
    CONSTRAINTS,
    CUTS_A_SCORE,
    HAS_DIRECTIONS,
    LOSS,
    MITIGATIONS,
    SCORE_LOSSES,
    TASK,
    mitigation_rules,
)
from .model import ModelSpec
from .pod import PodSpec
from .registry import RegistrySpec
from .search import MONOTONE_LEARNERS, SearchSpec

Task = Literal["BinaryClassification", "MulticlassClassification", "Regression"]
CLUSTER_FIELDS = ("pod", "suspend", "deadline")
"""The operator's alone: a trainer is not given them."""

# The API server loses a string's maxLength through orValue, and then takes `contains` to be too costly.
_MITIGATION_IS_EXTENSION = "self.?search.?mitigation.hasValue() && self.search.mitigation.contains('.')"
_URIS = "uri", "validationUri", "auditUri", "endpoint", "trackingUri", "address", "modelUri"

_TASK_RULES = (
    Rule(
        "fairness.constraints",
        "Regression has no rates to compare: use metric BoundedGroupLoss",
        f"{TASK} != 'Regression' || {CONSTRAINTS}.all(c, !(c.metric in {list(RATE_METRICS)}))",
        lambda s: s.task != "Regression" or all(c.metric not in RATE_METRICS for c in s.fairness.constraints),
    ),
    Rule(
        "search.loss",
        "Regression takes MSE or MAE; classification takes the other losses",
        f"{LOSS} == 'Auto' || ({TASK} == 'Regression') == ({LOSS} in ['MSE', 'MAE'])",
        lambda s: s.search.loss == "Auto" or (s.task == "Regression") == (s.search.loss in ("MSE", "MAE")),
    ),
    Rule(
        "task",
        f"decision and the losses {' and '.join(SCORE_LOSSES)} are for BinaryClassification",
        f"{TASK} == 'BinaryClassification' || !{CUTS_A_SCORE}",
        lambda s: s.task == "BinaryClassification" or not s.cuts_a_score,
    ),
    Rule(
        "model",
        "several classes have no order: remove increasing and decreasing",
        f"{TASK} != 'MulticlassClassification' || !{HAS_DIRECTIONS}",
        lambda s: s.task != "MulticlassClassification" or not s.directions,
    ),
    Rule(
        "data",
        "Regression has no labels: remove positiveLabel and favorableLabel",
        f"{TASK} != 'Regression' || !has(self.data.positiveLabel) && !has(self.data.favorableLabel)",
        lambda s: s.task != "Regression" or (s.data.positive_label is None and s.data.favorable_label is None),
    ),
    Rule(
        "fairness.constraints",
        "the target cannot be an attribute",
        f"{CONSTRAINTS}.all(c, !(self.data.target in c.attributes))",
        lambda s: all(s.data.target not in c.attributes for c in s.fairness.constraints),
    ),
    Rule(
        "fairness.reportedAttributes",
        "the target cannot be an attribute",
        "!has(self.fairness.reportedAttributes) || !(self.data.target in self.fairness.reportedAttributes)",
        lambda s: s.data.target not in s.fairness.reported_attributes,
    ),
)

_MITIGATION_RULES = (
    *mitigation_rules(),
    Rule(
        "fairness.constraints",
        "no built-in mitigation can meet an extension's metric: use strategy Never, or an extension's mitigation",
        f"{CONSTRAINTS}.all(c, !c.metric.contains('.')) || {_MITIGATION_IS_EXTENSION}"
        " || self.?search.?strategy.orValue('') == 'Never'",
        lambda s: (
            not any(is_extension(c.metric) for c in s.fairness.constraints)
            or is_extension(s.search.mitigation)
            or s.search.strategy == "Never"
        ),
    ),
)

_DIRECTION_RULES = (
    Rule(
        "search.learners",
        f"only {' and '.join(MONOTONE_LEARNERS)} can keep model.increasing and model.decreasing",
        f"!{HAS_DIRECTIONS} || !self.?search.?learners.hasValue()"
        f" || self.search.learners.all(a, a in {list(MONOTONE_LEARNERS)})",
        lambda s: not s.directions or set(s.search.learners) <= set(MONOTONE_LEARNERS),
    ),
    Rule(
        "search.mitigation",
        "an extension's mitigation is not known to keep model.increasing or model.decreasing",
        f"!{HAS_DIRECTIONS} || !({_MITIGATION_IS_EXTENSION})",
        lambda s: not s.directions or not is_extension(s.search.mitigation),
    ),
)

_COMPARISON_RULES = (
    Rule(
        "fairness.objective",
        "Fairest needs the default search.mitigation or Lagrangian, search.start and fairness.margin Auto, and a"
        " strategy that mitigates",
        "self.fairness.?objective.orValue('') != 'Fairest'"
        " || self.?search.?mitigation.orValue('Auto') in ['Auto', 'Lagrangian']"
        " && self.?search.?start.orValue('Auto') == 'Auto' && self.fairness.?margin.orValue('Auto') == 'Auto'"
        " && self.?search.?strategy.orValue('') != 'Never'",
        lambda s: (
            s.fairness.objective != "Fairest"
            or (
                (s.search.first_mitigation, s.search.start, s.fairness.margin) == ("Lagrangian", "Auto", "Auto")
                and s.search.strategy != "Never"
            )
        ),
    ),
    Rule(
        "fairness.lossMeasuredFrom",
        "Incumbent needs spec.incumbent",
        "self.fairness.?lossMeasuredFrom.orValue('') != 'Incumbent' || has(self.incumbent)",
        lambda s: s.fairness.loss_measured_from != "Incumbent" or s.incumbent,
    ),
    Rule(
        "incumbent.unseenSince",
        "needs data.timeColumn",
        "!has(self.incumbent) || !has(self.incumbent.unseenSince) || has(self.data.timeColumn)",
        lambda s: not s.incumbent or s.incumbent.unseen_since is None or s.data.time_column,
    ),
    Rule(
        "incumbent.scoreColumn",
        "is for BinaryClassification; use decisionColumn",
        f"!has(self.incumbent) || !has(self.incumbent.scoreColumn) || {TASK} == 'BinaryClassification'",
        lambda s: not s.incumbent or not s.incumbent.score_column or s.task == "BinaryClassification",
    ),
)

_DEADLINE_RULE = Rule(
    "deadline",
    "must be longer than search.budget, which is 5m by default",
    "!has(self.deadline) || duration(self.deadline) > duration(self.?search.?budget.orValue('5m'))",
    lambda s: s.deadline is None or seconds_of(s.deadline) > s.search.budget_seconds,
)


class JobSpec(SpecModel):
    task: Task = "BinaryClassification"
    """What kind of target the model predicts."""
    data: DataSpec
    """The table to learn from."""
    fairness: FairnessSpec
    """What the model must meet on rows that it has never seen."""
    decision: DecisionSpec | None = None
    """Where a binary task's score is cut. Mitigation aims at this decision, the audit judges it, and the model makes
    it. Without it, the loss decides."""
    model: ModelSpec = ModelSpec()
    """Which way features may move the score."""
    incumbent: IncumbentSpec | None = None
    """The model in use, if no job made it. The new model is compared with it."""
    search: SearchSpec = SearchSpec()
    """How long to search, and over what."""
    registry: RegistrySpec = RegistrySpec()
    """Where in MLflow the model goes."""
    governance: GovernanceSpec = GovernanceSpec()
    """Shown on the model card. An edit updates the card, and starts no new search."""
    pod: PodSpec = PodSpec()
    """The trainer's pod. Ignored outside a cluster."""
    suspend: bool = False
    """Stops the trainer's pod, or holds it back. Once this is false again, the search goes on with the budget that is
    left. Ignored outside a cluster."""
    deadline: Duration | None = None
    """The most time from the last edit that started a pod until the outcome, such as 2h, with all waiting and retries.
    The job then fails as DeadlineExceeded. Ignored outside a cluster."""
    rerun_token: IntOrString | None = None
    """A new value asks for a new search on the same inputs."""

    rules = (*_TASK_RULES, *_MITIGATION_RULES, *_DIRECTION_RULES, *_COMPARISON_RULES, _DEADLINE_RULE)

    @property
    def cuts_a_score(self) -> bool:
        """Whether a cut-off is set after the fit. Otherwise the model decides as it was trained to."""
        return self.decision is not None or self.search.loss in SCORE_LOSSES

    @property
    def directions(self) -> dict[str, int]:
        """Of the columns that have one declared: 1 for increasing, and -1 for decreasing."""
        return dict.fromkeys(self.model.increasing, 1) | dict.fromkeys(self.model.decreasing, -1)

    @property
    def keeps_other_directions(self) -> bool:
        takes = MITIGATIONS.get(self.search.first_mitigation)
        is_able = bool(takes and takes.keeps_directions) and set(self.search.learners) <= set(MONOTONE_LEARNERS)
        return is_able and self.model.other_directions == "Keep" and self.task != "MulticlassClassification"

    def outcome_settings(self) -> dict[str, Any]:
        """The fields that affect the outcome. Defaults are left out, so that an upgrade is no edit."""
        others: dict[str, Any] = dict.fromkeys(CLUSTER_FIELDS, True)
        others |= {"search": {"parallelism", "ray"}, "registry": {"secret_name"}, "data": {"s3": {"secret_name"}}}
        return _without_empty(self.model_dump(mode="json", exclude_defaults=True, exclude=others))

    def unused_columns(self) -> set[str]:
        """The excluded columns that have no other use, so that what they hold does not matter."""
        return set(self.data.exclude) - self.columns_with_a_role

    @property
    def columns_with_a_role(self) -> set[str | None]:
        """None of them is a feature."""
        data, logged = self.data, self.incumbent.columns.values() if self.incumbent else ()
        return {*self.fairness.attributes, *logged, data.target, data.id_column, data.time_column, data.weight_column}

    def named_columns(self) -> list[tuple[str, str]]:
        """Each column that the spec names, after the field that does."""
        data, fairness = self.data, self.fairness
        single = {"target": data.target, "idColumn": data.id_column, "timeColumn": data.time_column}
        named = [
            (f"data.{field}", name) for field, name in (single | {"weightColumn": data.weight_column}).items() if name
        ]
        named += self.incumbent.columns.items() if self.incumbent else ()
        lists = {
            "fairness.reportedAttributes": fairness.reported_attributes,
            "fairness.constraints[].attributes": fairness.attributes,
            "data.exclude": data.exclude,
            "data.categorical": data.categorical,
            "model.increasing": self.model.increasing,
            "model.decreasing": self.model.decreasing,
        }
        return named + [(field, name) for field, names in lists.items() for name in names]

    def for_the_record(self) -> dict[str, Any]:
        """What goes to MLflow. The pod's environment and a URI's query may hold secrets."""
        record = {name: value for name, value in self.to_json_dict().items() if name not in CLUSTER_FIELDS}
        optional = record["search"].get("ray", {}), record.get("incumbent", {})
        for section in (record["data"], record["data"]["s3"], record["registry"], *optional):
            section |= {name: without_query(section[name]) for name in _URIS if name in section}
        return record


def _without_empty(settings: dict[str, Any]) -> dict[str, Any]:
    pruned = {key: _without_empty(value) if isinstance(value, dict) else value for key, value in settings.items()}
    return {key: value for key, value in pruned.items() if value != {}}
