"""The built-in mitigations, and what each can take. The CRD's rules and the command's checks are made from this."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic.alias_generators import to_snake

from ..base import Rule

TASK = "self.?task.orValue('BinaryClassification')"
LOSS = "self.?search.?loss.orValue('Auto')"
CONSTRAINTS = "self.fairness.constraints"
SCORE_LOSSES = ["LogLoss", "OneMinusAUC"]
CUTS_A_SCORE = f"(has(self.decision) || {LOSS} in {SCORE_LOSSES})"
HAS_DIRECTIONS = "(size(self.?model.?increasing.orValue([])) + size(self.?model.?decreasing.orValue([])) > 0)"


@dataclass(frozen=True)
class Takes:
    """A mitigation's restrictions, in the spec's words. An empty list restricts nothing."""

    reads_attributes: bool = False
    """Whether its model needs the attributes to predict."""
    one_constraint: bool = False
    tasks: tuple[str, ...] = ()
    losses: tuple[str, ...] = ()
    """Beside Auto."""
    metrics: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    """Of maxDifference, minRatio and maxLoss."""
    aims_at_a_cut_off: bool = False
    """Whether its score can be cut where the spec says."""
    keeps_directions: bool = False
    """Whether its decisions are monotone if its learner's scores are."""

    def conditions(self) -> Iterator[tuple[str, str, Callable[[Any], bool]]]:
        """Each as a phrase, in CEL, and as a test of a JobSpec."""
        if self.reads_attributes:
            yield (
                "reads the attributes at prediction: set fairness.attributesAtPrediction to Allow",
                "self.fairness.?attributesAtPrediction.orValue('') == 'Allow'",
                lambda spec: spec.fairness.attributes_at_prediction == "Allow",
            )
        if not self.aims_at_a_cut_off:
            yield (
                f"cannot aim at a cut-off, so takes neither decision nor the losses {' and '.join(SCORE_LOSSES)}",
                f"!{CUTS_A_SCORE}",
                lambda spec: not spec.cuts_a_score,
            )
        if not self.keeps_directions:
            yield (
                "cannot keep model.increasing or model.decreasing",
                f"!{HAS_DIRECTIONS}",
                lambda spec: not spec.directions,
            )
        if self.one_constraint:
            yield "takes one constraint", f"size({CONSTRAINTS}) == 1", lambda spec: len(spec.fairness.constraints) == 1
        if self.tasks:
            yield _only("the task", self.tasks), f"{TASK} in {list(self.tasks)}", lambda spec: spec.task in self.tasks
        if self.losses:
            losses = ["Auto", *self.losses]
            yield _only("the loss", self.losses), f"{LOSS} in {losses}", lambda spec: spec.search.loss in losses
        if self.metrics:
            yield (
                _only("the metric", self.metrics),
                f"{CONSTRAINTS}.all(c, c.metric in {list(self.metrics)})",
                lambda spec: all(c.metric in self.metrics for c in spec.fairness.constraints),
            )
        if self.limits:
            yield (
                _only("the limit", self.limits),
                f"{CONSTRAINTS}.all(c, {' || '.join(f'has(c.{limit})' for limit in self.limits)})",
                lambda spec: all(
                    any(getattr(c, to_snake(each)) for each in self.limits) for c in spec.fairness.constraints
                ),
            )


# Each one's code is the file of its name in trainer/fairautoml_trainer/mitigation/. Auto starts with the first.
MITIGATIONS = {
    "Lagrangian": Takes(aims_at_a_cut_off=True, keeps_directions=True),
    "ExponentiatedGradient": Takes(),
    "GridSearch": Takes(keeps_directions=True),
    "GroupThresholds": Takes(
        reads_attributes=True,
        one_constraint=True,
        tasks=("BinaryClassification",),
        losses=("Error", "BalancedError"),
        limits=("maxDifference",),
    ),
    "DisparateImpactRepair": Takes(
        reads_attributes=True,
        one_constraint=True,
        metrics=("DemographicParity",),
        aims_at_a_cut_off=True,
        keeps_directions=True,
    ),
}
DEFAULT_MITIGATION = next(iter(MITIGATIONS))


def permitted_mitigations(spec: Any) -> list[str]:
    able = (name for name, takes in MITIGATIONS.items() if takes.keeps_directions or not spec.keeps_other_directions)
    return [name for name in able if all(holds(spec) for _, _, holds in MITIGATIONS[name].conditions())]


def mitigation_rules() -> Iterator[Rule]:
    def rule(name: str, phrase: str, cel: str, holds: Callable[[Any], bool]) -> Rule:
        return Rule(
            "search.mitigation",
            f"{name} {phrase}; or use {DEFAULT_MITIGATION}, which takes any job",
            f"self.?search.?mitigation.orValue('') != '{name}' || {cel}",
            lambda spec: spec.search.mitigation != name or holds(spec),
        )

    return (rule(name, *condition) for name, takes in MITIGATIONS.items() for condition in takes.conditions())


def _only(what: str, names: tuple[str, ...]) -> str:
    return f"takes only {what} {' or '.join(names)}"
