"""A monitor's state in a few sentences."""

from fairautoml_api.release_status import WatchedConstraint
from fairautoml_api.status import ConstraintResult

from ..audit.card.words import limit
from ..wording import figure
from .state import State


def shows_no_breach(state: State) -> bool:
    """No alarm means that only while there is something to measure."""
    return bool(state.status.worst_constraint and state.status.uncovered < 1 and not state.status.breached_at)


def headline(state: State) -> str:
    status = state.status
    measured = [each for each in status.constraints if each.recent]
    worst = max(measured, key=lambda each: (each.breached, each.recent and each.recent.severity), default=None)
    if not status.rows:
        return "No traffic has been counted yet."
    if status.breached_at:
        found = f"The served decisions broke {', '.join(state.breached)} by {status.breached_at}"
        return f"{found}, beyond what chance explains{_figures(worst)}."
    if not shows_no_breach(state):
        return f"{status.rows:,} served decisions have been counted, but say nothing of the present."
    return f"{status.rows:,} served decisions have raised no alarm{_figures(worst)}."


def remarks(state: State) -> list[str]:
    status, notes = state.status, list(state.notes)
    figures = (own for each in status.constraints for own in (each.recent, each.lifetime) if own)
    if not status.breached_at and any(own.verdict == "Failed" for own in figures):
        notes.insert(0, "The figures are outside a limit, though not yet by enough for the alarm.")
    if status.waiting_files:
        notes.append(f"Files that wait to be joined: {status.waiting_files:,}.")
    if status.unreadable_files:
        notes.append(f"Files that could not be read: {status.unreadable_files:,}.")
    if status.changed_files:
        notes.append(f"{status.changed_files:,} files were overwritten, and without an idColumn are not read again.")
    if status.traffic_stopped:
        notes.append(f"No traffic has come since {status.last_traffic_time or 'the release'}.")
    return notes


def with_interval(result: ConstraintResult) -> str:
    return f"{figure(result.value)} ({figure(result.lower)} to {figure(result.upper)})"


def _figures(worst: WatchedConstraint | None) -> str:
    if not (worst and worst.recent and worst.lifetime):
        return ""
    lately, lifetime = with_interval(worst.recent), with_interval(worst.lifetime)
    return f": {worst.name} ({limit(worst.recent)}) is {lately} lately, and {lifetime} over the version's life"
