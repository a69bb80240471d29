"""What a version is held to: the spec of the job that made it, or else the release's own policy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fairautoml_api.base import digest
from fairautoml_api.errors import JobError, invalid_spec
from fairautoml_api.resource import validate
from fairautoml_api.spec import JobSpec, ReleaseSpec
from fairautoml_api.status import Reason

from ..data.target import code_target
from ..fairness.constraint import Constraint
from ..fairness.limits import limit_of
from ..fairness.metrics import METRICS
from ..losses import MAE, MSE, Error
from ..samples import Target
from ..serving.grammar import casefold, spell
from .ids import hash_key

_LABELS = "the model's labels"


@dataclass(frozen=True)
class Decider:
    """The version itself, for traffic that has no decisions."""

    columns: list[str] | None
    """Those that it reads, if that is known."""
    decide: Callable[[pd.DataFrame], Any]


@dataclass(frozen=True)
class Watched:
    spec: JobSpec
    target: Target
    constraints: list[Constraint]
    """Without groups, as the traffic may bring new ones. A reference group is the first."""

    @classmethod
    def of(cls, spec: JobSpec, labels: list[Any]) -> Self:
        target, fairness = Target(), spec.fairness
        if spec.task != "Regression":
            target, _ = code_target(pd.Series(labels, name=_LABELS), np.ones(len(labels), bool), spec)
        loss = (Error if target.classes else MAE if spec.search.loss == "MAE" else MSE)(target)
        constraints = []
        for index, (own, name) in enumerate(zip(fairness.constraints, fairness.constraint_names(), strict=True)):
            limit = limit_of(own, None if own.reference_group is None else 0)
            constraints.append(Constraint(index, name, own.metric, METRICS[own.metric](own, loss), [], 0, limit, limit))
        return cls(spec, target, constraints)

    @classmethod
    def as_declared(cls, release: ReleaseSpec) -> Self:
        assert release.monitor
        if (policy := release.monitor.policy) is None:
            raise invalid_spec("No job made this version, so it has no constraints; give them in monitor.policy.")
        traffic, outcomes = release.monitor.traffic, release.monitor.outcomes
        if outcomes and not outcomes.column:
            raise invalid_spec("No job made this version, so it has no target; name it in monitor.outcomes.column.")
        data = policy.model_dump(by_alias=True, include={"positive_label", "favorable_label"}, exclude_none=True)
        roles = traffic.id_column, traffic.time_column, traffic.version_column
        data |= {
            "uri": traffic.uri,
            "target": outcomes.column if outcomes else "(none)",
            "s3": traffic.s3.to_json_dict(),
        }
        spec = {
            "task": policy.task,
            "data": data | {"exclude": list(filter(None, roles))},
            "fairness": policy.model_dump(by_alias=True, include={"constraints", "groups"}, exclude_none=True),
            "search": {"strategy": "Never", "loss": policy.loss if policy.task == "Regression" else "Auto"},
            "registry": release.registry.to_json_dict(),
        }
        try:
            return cls.of(validate(JobSpec, spec), policy.labels)
        except JobError as error:
            message = error.message.replace("data.", "monitor.policy.").replace("fairness.", "monitor.policy.")
            message += " Or set the labels." * (error.reason == Reason.LABEL_NOT_FOUND)
            raise invalid_spec(message.replace(repr(_LABELS), "monitor.policy.labels")) from None

    def first_groups(self, constraint: Constraint) -> list[str]:
        reference = self.spec.fairness.constraints[constraint.index].reference_group
        return [] if reference is None else [key_of(spell(reference))]


def key_of(group: str) -> str:
    """A group goes by this until it is large enough for its name to point at nobody."""
    return digest([casefold(group), hash_key()])
