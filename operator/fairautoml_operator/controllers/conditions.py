"""kstatus conditions."""

from typing import Literal

from fairautoml_api.resource_status import Condition, Reconciled

State = Literal["Ready", "Reconciling", "Stalled"]
STATES: dict[str, State] = {"Succeeded": "Ready", "Failed": "Stalled"}
"""By the phase that a pod ended in."""


def set_conditions(status: Reconciled, state: State, reason: str, message: str, generation: int, now: str) -> None:
    # Reconciling and Stalled are present only while true, as kstatus asks.
    held: dict[State, bool] = {"Ready": False, state: True}
    since = {(old.type, old.status == "True"): old.last_transition_time for old in status.conditions}
    status.observed_generation = generation
    status.conditions = [
        Condition(
            type=kind,
            status="True" if holds else "False",
            reason=reason,
            message=message,
            observed_generation=generation,
            last_transition_time=since.get((kind, holds), now),
        )
        for kind, holds in held.items()
    ]
