"""The built-in mitigations, and what each can take. The CRD's rules and the command's checks are made from this."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic.alias_generators import to_snake

from ..base import Rule

TASK = "self.?task.orValue('BinaryClassification')"
LOSS = "self.?search.?loss.orValue('Auto')"
CONSTRAINTS = "self.fairness.constraints"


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

    def conditions(self) -> Iterator[tuple[str, str, Callable[[Any], bool]]]:
        """Each as a phrase, in CEL, and as a test of a JobSpec."""
        if self.reads_attributes:
            yield (
                "reads the attributes at prediction: set fairness.attributesAtPrediction to Allow",
                "self.fairness.?attributesAtPrediction.orValue('') == 'Allow'",
                lambda spec: spec.fairness.attributes_at_prediction == "Allow",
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
    "Lagrangian": Takes(),
    "ExponentiatedGradient": Takes(),
    "GridSearch": Takes(),
    "GroupThresholds": Takes(
        reads_attributes=True,
        one_constraint=True,
        tasks=("BinaryClassification",),
        losses=("Error", "BalancedError"),
        limits=("maxDifference",),
    ),
    "DisparateImpactRepair": Takes(reads_attributes=True, one_constraint=True, metrics=("DemographicParity",)),
}
DEFAULT_MITIGATION = next(iter(MITIGATIONS))


def permitted_mitigations(spec: Any) -> list[str]:
    return [name for name, takes in MITIGATIONS.items() if all(holds(spec) for _, _, holds in takes.conditions())]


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
