"""One comparison over a version's life: each group's sums, and the bets on them."""

from typing import Annotated, Literal

import numpy as np
from pydantic import GetPydanticSchema
from pydantic_core import core_schema

from fairautoml_api.status import StatusModel

from ..fairness.estimates import MIN_REPORTED_PEOPLE, Estimates
from ..fairness.limits import Limit, MaxLoss
from . import sequential

ROWS, TOTAL, SQUARES = range(3)
SUMS = 3 + sequential.BETS
"""A group's rows, their values' total and squares, and under a cap on loss each bet's log gain."""
RECENT_ROWS, _MOST_RECENT_BATCHES = 5000, 100
Window = Literal["recent", "lifetime"]
Array = Annotated[
    np.ndarray,
    GetPydanticSchema(
        lambda *_: core_schema.no_info_plain_validator_function(
            lambda lists: np.array(lists, np.float64),
            serialization=core_schema.plain_serializer_function_ser_schema(np.ndarray.tolist),
        )
    ),
]


class Track(StatusModel):
    groups: list[str]
    """Their keys, in the order of the arrays' lines. A reference group is the first."""
    lifetime: Array = np.zeros(0)
    gathering: Array = np.zeros(0)
    """Rows that are too few to bet on as yet."""
    recent: list[Array] = []
    batches: int = 0
    wealth: Array = np.zeros(0)
    """By bet and ordered pair of groups, as a share of the money that the track was given."""

    def add(self, sums: dict[str, np.ndarray], limit: Limit) -> None:
        """Whether the rows close a batch depends on the groups' sizes alone, so the bets stay fair."""
        self.groups += sorted(sums.keys() - self.groups)
        count, is_cap = len(self.groups), isinstance(limit, MaxLoss)
        new = np.array([sums.get(group, np.zeros(SUMS)) for group in self.groups])
        earlier = self.sums("recent") if self.batches else None
        self.lifetime = _padded(self.lifetime, (count, 3)) + new[:, :3]
        batch = self.gathering = _padded(self.gathering, (count, SUMS)) + new
        if not _pairs(limit, batch[:, ROWS] >= MIN_REPORTED_PEOPLE).any():
            return
        if is_cap:
            log_gains = batch[:, 3:].T[:, :, None]
        else:
            rates = None if earlier is None else (earlier[:, TOTAL] + 0.5) / (earlier[:, ROWS] + 1)
            log_gains = sequential.log_gains_on_gaps(limit, batch[:, ROWS], batch[:, TOTAL], rates)
        money, open_bets = sequential.money_for(self.batches), _pairs(limit, batch[:, ROWS] > 0)
        self.wealth = sequential.settle(_padded(self.wealth, log_gains.shape), money, open_bets, log_gains)
        self.batches, self.gathering = self.batches + 1, np.zeros(0)
        self.recent = [*self.recent, batch[:, :3]][-_MOST_RECENT_BATCHES:]
        rows_from_each_on = np.cumsum([each[:, ROWS].sum() for each in reversed(self.recent)])
        self.recent = self.recent[-1 - int(np.sum(rows_from_each_on < RECENT_ROWS)) :]

    def sums(self, window: Window) -> np.ndarray:
        parts = self.recent if window == "recent" else [self.lifetime]
        return sum((_padded(each, (len(self.groups), 3)) for each in parts), np.zeros((len(self.groups), 3)))

    def estimates(self, window: Window, limit: Limit, is_rate: bool) -> tuple[list[str], Estimates] | None:
        """Of the groups that are large enough to show, if those can be compared."""
        is_shown = (sums := self.sums(window))[:, ROWS] >= MIN_REPORTED_PEOPLE
        if not _pairs(limit, is_shown).any():
            return None
        rows, total, squares = sums[is_shown].T
        spreads = None if is_rate else np.sqrt(np.maximum(squares - total**2 / rows, 0) / (rows - 1))
        return [self.groups[place] for place in np.flatnonzero(is_shown)], Estimates(total / rows, rows, spreads)


def _pairs(limit: Limit, is_present: np.ndarray) -> np.ndarray:
    """Those that the limit compares. Under a cap on loss, each group stands alone."""
    if isinstance(limit, MaxLoss) or not len(is_present):
        return is_present[:, None]
    return limit.pairs(len(is_present)) & np.outer(is_present, is_present) & ~np.eye(len(is_present), dtype=bool)


def _padded(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """With zeros for the groups that have come since."""
    if array.shape == shape:
        return array
    padded = np.zeros(shape)
    if array.size:
        padded[tuple(map(slice, array.shape))] = array
    return padded
