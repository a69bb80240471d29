"""kstatus conditions, which follow from the phase alone."""

from typing import Literal

from fairautoml_api.status import Condition, Status


def conditions_of(status: Status, now: str) -> list[Condition]:
    # Reconciling and Stalled are present only while true, as kstatus asks.
    held: dict[Literal["Ready", "Reconciling", "Stalled"], bool] = {"Ready": status.phase == "Succeeded"}
    if status.phase != "Succeeded":
        held["Stalled" if status.phase == "Failed" else "Reconciling"] = True
    since = {(old.type, old.status == "True"): old.last_transition_time for old in status.conditions}
    return [
        Condition(
            type=kind,
            status="True" if holds else "False",
            reason=status.reason or status.phase,
            message=status.message or "",
            observed_generation=status.observed_generation or 0,
            last_transition_time=since.get((kind, holds), now),
        )
        for kind, holds in held.items()
    ]
