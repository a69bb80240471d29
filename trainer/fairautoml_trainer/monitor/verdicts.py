"""Feeds a pass's sums to the sequential test, a day at a time, and says how each constraint stands."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from fairautoml_api.release_status import RowCounts, WatchedConstraint
from fairautoml_api.status import ConstraintResult, WorstConstraint, short

from ..data.groups import MAX_BLANK_SHARE
from ..fairness.constraint import Constraint
from ..fairness.estimates import MIN_REPORTED_PEOPLE
from ..fairness.limits import TAIL
from . import sequential
from .counting import Counts
from .policy import Watched, key_of
from .spans import moment
from .state import MOST_POINTS, Point, State
from .tracks import RECENT_ROWS, ROWS, Track, Window

_ROWS_TO_EXPECT_TWO_GROUPS = 1000
_STRAY_SHARE = 0.001
"""Of rows in groups too small to show, as typing errors make."""


def take_in(state: State, counts: Counts, watched: Watched, has_outcomes: bool) -> None:
    """A batch is what one pass reads of one day, so files that are split by region or group are judged as one."""
    for each in watched.constraints:
        state.tracks.setdefault(each.name, [Track(groups=watched.first_groups(each)) for _ in each.comparisons])
    days: dict[int, dict[tuple[int, int], dict[str, np.ndarray]]] = defaultdict(lambda: defaultdict(dict))
    for (day, index, place, group), sums in counts.sums.items():
        days[day][index, place][key_of(group)] = sums
    state.status = state.status.model_copy(update=dict(counts.rows + _counts_of(state)))
    _note_latest_rows(state, counts.rows)
    for day in sorted(days):
        for (index, place), sums_by_group in days[day].items():
            constraint = watched.constraints[index]
            state.tracks[constraint.name][place].add(sums_by_group, constraint.limit)
        _test(state, counts.latest[day])
        _add_point(state, counts.latest[day], _standing(state, watched, has_outcomes))
    names, tracks = (
        {key_of(group): group for *_, group in counts.sums},
        [t for own in state.tracks.values() for t in own],
    )
    large = (
        key for t in tracks for key, own in zip(t.groups, t.lifetime, strict=False) if own[ROWS] >= MIN_REPORTED_PEOPLE
    )
    state.names = {key: names[key] for key in large if key in names} | state.names
    if any(len(t.gathering) and t.gathering[:, ROWS].sum() >= _ROWS_TO_EXPECT_TWO_GROUPS for t in tracks):
        state.status.uncovered = 1
    state.status.constraints = _standing(state, watched, has_outcomes)
    state.notes = list(_notes(state, watched, has_outcomes))
    recent = [each.recent for each in state.status.constraints if each.recent]
    state.status.worst_constraint = WorstConstraint.of(max(recent, key=lambda each: each.severity)) if recent else None


def _counts_of(state: State) -> RowCounts:
    return RowCounts(**{name: getattr(state.status, name) for name in RowCounts.model_fields})


def _note_latest_rows(state: State, new: RowCounts) -> None:
    rows, blank = state.latest_rows
    kept = min(max(RECENT_ROWS - new.rows, 0) / max(rows, 1), 1)
    rows, blank = state.latest_rows = kept * rows + new.rows, kept * blank + new.without_group
    state.status.uncovered = round(blank / max(rows, 1), 3)


def _test(state: State, time: float) -> None:
    """The constraints share the money equally, and each one's comparisons share its part."""
    wealth = {name: np.mean([t.wealth.sum() for t in own]) / len(state.tracks) for name, own in state.tracks.items()}
    state.status.evidence = short(sum(wealth.values()))
    if sum(wealth.values()) >= 1 / sequential.ALPHA:
        state.status.breached_at = state.status.breached_at or moment(time)
        enough = min(max(wealth.values()), 1 / sequential.ALPHA)
        state.breached = [name for name in wealth if name in state.breached or wealth[name] >= enough]


def _add_point(state: State, time: float, constraints: list[WatchedConstraint]) -> None:
    """The older half is thinned, so that a long life takes no more room."""
    time = max(time, state.history[-1].time) if state.history else time
    state.history.append(Point(time=time, evidence=state.status.evidence, constraints=constraints))
    if len(state.history) > MOST_POINTS:
        older = state.history[: MOST_POINTS // 2]
        del state.history[1 + int(np.argmin([b.time - a.time for a, b in zip(older, older[2:], strict=False)]))]


def _standing(state: State, watched: Watched, has_outcomes: bool) -> list[WatchedConstraint]:
    return [
        WatchedConstraint(
            name=each.name,
            breached=each.name in state.breached,
            recent=_result(state, each, "recent"),
            lifetime=_result(state, each, "lifetime"),
        )
        for each in watched.constraints
        if has_outcomes or not each.needs_outcomes
    ]


def _result(state: State, constraint: Constraint, window: Window) -> ConstraintResult | None:
    tracks, comparisons = state.tracks[constraint.name], sum(map(len, state.tracks.values()))
    found = [
        t.estimates(window, constraint.limit, c.is_rate) for t, c in zip(tracks, constraint.comparisons, strict=True)
    ]
    if not (estimates := [each[1] for each in found if each]):
        return None
    tail = TAIL if window == "recent" else sequential.tail_for_all_time(min(each.sizes.min() for each in estimates))
    result = constraint.judge(estimates, comparisons, tail).shortened()
    # Only the lifetime's interval can be looked at every day, and it says nothing of those whom it leaves out.
    is_whole = all(
        each and each[1].sizes.sum() >= (1 - _STRAY_SHARE) * track.sums(window)[:, ROWS].sum()
        for each, track in zip(found, tracks, strict=True)
    )
    if result.verdict == "Confirmed" and not (window == "lifetime" and is_whole and _covers_most(state, constraint)):
        result.verdict = "Passed"
    return result


def _covers_most(state: State, constraint: Constraint) -> bool:
    status = state.status
    lacks_outcomes = constraint.needs_outcomes and status.without_outcome > MAX_BLANK_SHARE * status.matured
    return max(status.without_group / max(status.rows, 1), status.uncovered) <= MAX_BLANK_SHARE and not lacks_outcomes


def _notes(state: State, watched: Watched, has_outcomes: bool) -> Iterator[str]:
    status, measured = state.status, {each.name for each in state.status.constraints if each.lifetime}
    if unwatched := [each.name for each in watched.constraints if each.needs_outcomes and not has_outcomes]:
        yield f"Not watched, for want of monitor.outcomes: {', '.join(unwatched)}."
    if status.uncovered == 1:
        yield "The latest rows have no two groups to compare; check the attributes, and any referenceGroup."
    if status.rows and (unmeasured := [each.name for each in status.constraints if each.name not in measured]):
        yield f"Too few rows with groups (and any outcomes) to compare as yet: {', '.join(unmeasured)}."
    if status.without_group:
        unjoined = f", of which {status.unjoined:,} could not be joined" * bool(status.unjoined)
        yield f"{status.without_group:,} rows lack an attribute{unjoined}."
    if status.without_outcome:
        yield f"{status.without_outcome:,} of {status.matured:,} rows had no outcome in time."
    if status.expired_files:
        yield f"{status.expired_files:,} files were deleted before their outcomes were due."
    if status.undecided:
        yield f"{status.undecided:,} rows have no decision."
    if status.of_other_versions:
        yield f"{status.of_other_versions:,} rows are left out as another version's, or as from before traffic.since."
