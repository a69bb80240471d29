"""Adds what each pod, or each job of a schedule, has spent to totals that only grow."""

from fairautoml_api.resource_status import Counted, Spending
from fairautoml_api.status import Usage


def add(status: Spending, usage: Usage) -> None:
    status.total_trials += usage.trials
    status.total_spend += usage.spend


def count(status: Spending, usages: dict[str, Usage]) -> dict[str, Usage]:
    """`usages` has every child that exists, by uid. Returns what is new of each.

    The totals and what they hold of each child are stored in one write, so nothing is added twice.
    """
    earlier = {each.uid: each for each in status.counted or []}
    counted, added = [], {}
    for uid, usage in sorted(usages.items()):
        before = earlier.get(uid, Usage())
        new = added[uid] = usage.beyond(before)
        add(status, new)
        if uid in earlier or new != Usage():
            counted.append(Counted(uid=uid, trials=before.trials + new.trials, spend=before.spend + new.spend))
    status.counted = counted or None
    return added
