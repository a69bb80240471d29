"""FLAML's searchers, driven by ask and tell."""

import math
from typing import ClassVar

import numpy as np

from ...learners.base import Config, Space
from ...learners.flaml_import import flaml_module
from . import Feedback

flaml = flaml_module("flaml")
# None from FLAML means "not this time", as when a step lands on a point that it has tried.
_ASKS_BEFORE_GIVING_UP = 100


class CFO:
    algorithm: ClassVar[type] = flaml.CFO

    def __init__(self, space: Space, start: Config, seed: int) -> None:
        self._searcher = self.algorithm(
            space={name: entry["domain"] for name, entry in space.items()},
            metric="loss",
            mode="min",
            metric_constraints=[("violation", "<=", 0.0)],
            low_cost_partial_config={
                name: entry["low_cost_init_value"] for name, entry in space.items() if "low_cost_init_value" in entry
            },
            points_to_evaluate=[start],
            cost_attr="cost",
            seed=seed,
        )
        self._asks = 0
        self._pending: dict[str, tuple[str, Config]] = {}

    def suggest(self, ticket: str) -> Config | None:
        if self._asks == 1 and self._pending:
            return None  # the local search sets out from the first result, which should be the start's
        for _ in range(_ASKS_BEFORE_GIVING_UP):
            self._asks += 1
            if (config := self._searcher.suggest(str(self._asks))) is not None:
                self._pending[ticket] = str(self._asks), config
                return {
                    name: value.item() if isinstance(value, np.generic) else value for name, value in config.items()
                }
        return None

    def update(self, ticket: str, feedback: Feedback) -> None:
        ask, config = self._pending.pop(ticket)
        if math.isinf(feedback.loss):
            self._searcher.on_trial_complete(ask, None, error=True)
        else:
            self._searcher.on_trial_complete(ask, {"config": config, **vars(feedback)})


class BlendSearch(CFO):
    algorithm = flaml.BlendSearch
