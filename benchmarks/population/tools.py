"""How each tool is fitted. Each imports its own libraries, as they are in different environments."""

import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from .cells import Cell, Limit

_TRAINING_SHARE = 0.75


@dataclass(frozen=True)
class Fit:
    ending: str
    """Registered, the reason for a refusal, or Fitted for a tool that has no gate."""
    seconds: float | None = None
    """Of CPU time in the search, if there was one."""
    predict: Callable[[pd.DataFrame], np.ndarray] | None = None
    verdict: str | None = None
    picks: Sequence[tuple[float, Callable[[pd.DataFrame], np.ndarray]]] = ()
    """Each model that the search would have returned for a while, with the CPU seconds at which it was found."""


def ours(cell: Cell, limits: list[Limit], sample: pd.DataFrame, seed: int) -> Fit:
    """Whichever version of the trainer is on the path."""
    from fairautoml_api.errors import JobError
    from fairautoml_trainer.library import fit
    from fairautoml_trainer.search.loop import Findings

    from ..cpu_clock import CpuClock

    spec, library, refusals = cell.spec(limits, seed), sys.modules[fit.__module__], []
    gate, record, picks = library.refusal, Findings.record, {}

    def record_and_note(findings: Findings, trial: Any, predictor: Any) -> None:
        record(findings, trial, predictor)
        if predictor is not None and trial == findings.history.pick():
            picks[trial.ended_at] = predictor

    try:  # the gate is heard but not obeyed, so that a refused model can be judged too
        with (
            patch.object(library, "refusal", lambda *given: refusals.append(gate(*given))),
            patch.object(Findings, "record", record_and_note),
        ):
            fitted = fit(sample, spec, CpuClock())
    except JobError as error:
        return Fit(error.reason)
    evidence, ending = fitted.evidence, refusals[0][0] if refusals[0] else "Registered"
    predict: Any = fitted.model and fitted.model.predict
    earlier = [(at, replace(fitted.model, predictor=each).predict) for at, each in picks.items() if fitted.model]
    return Fit(ending, evidence.search_seconds, predict, evidence.audit.verdict if evidence.audit else None, earlier)


def whole_budget(cell: Cell, limits: list[Limit], sample: pd.DataFrame, seed: int) -> Fit:
    """Ours, but any improvement is worth its cost."""
    with patch("fairautoml_trainer.search.strategies.stopping.worth_of_an_improvement", lambda *_: math.inf):
        return ours(cell, limits, sample, seed)


def oxonfair(cell: Cell, limits: list[Limit], sample: pd.DataFrame, seed: int) -> Fit:
    """With a second model that estimates the group, so that it too reads no attribute when it predicts."""
    from oxonfair import DataDict, FairPredictor
    from oxonfair import group_metrics as metrics

    rows, (limit,) = _Rows(cell, sample, seed), limits
    gaps = {"parity": metrics.demographic_parity, "odds": metrics.equalized_odds_max, "ratio": metrics.disparate_impact}
    x, y, groups = rows.held_out()
    fair = FairPredictor(rows.booster(rows.y), DataDict(y, x, groups), inferred_groups=rows.booster(rows.groups))
    objective = metrics.accuracy if cell.population.loss == "Error" else metrics.balanced_accuracy
    fair.fit(objective, gaps[limit.kind], limit.bound)
    # One for each group, and one for the uncertain. It fails on a group that it inferred in no held-out row.
    fair.offset = np.pad(fair.offset, (0, rows.groups.max() + 2 - len(fair.offset)))
    return rows.fitted(lambda frame: fair.predict({"data": rows.features(frame)}))


def error_parity(cell: Cell, limits: list[Limit], sample: pd.DataFrame, seed: int) -> Fit:
    """The ceiling: it reads the attribute, in its scorer and for its thresholds."""
    from error_parity import RelaxedThresholdOptimizer

    rows, (limit,) = _Rows(cell, sample, seed, reads_attribute=True), limits
    booster, share = rows.booster(rows.y), 0.5 if cell.population.loss == "Error" else rows.y.mean()
    fair = RelaxedThresholdOptimizer(
        predictor=lambda x: booster.predict_proba(x)[:, 1],
        constraint="demographic_parity" if limit.kind == "parity" else "equalized_odds",
        tolerance=limit.bound,
        false_pos_cost=share,
        false_neg_cost=1 - share,
        seed=seed,
    )
    x, y, groups = rows.held_out()
    fair.fit(x, y, group=groups)
    return rows.fitted(lambda frame: fair(rows.features(frame), group=rows.groups_of(frame)))


class _Rows:
    """A sample as the other tools take it. They have no audit, so they train or set thresholds on all of it."""

    def __init__(self, cell: Cell, sample: pd.DataFrame, seed: int, reads_attribute: bool = False) -> None:
        import xgboost

        self._start, self._classifier, self._seed = time.process_time(), xgboost.XGBClassifier, seed
        own, self._attribute = cell.population, cell.population.attribute
        unread = [own.target, own.person, None if reads_attribute else own.attribute]
        self._types = {
            name: column.dtype if pd.api.types.is_numeric_dtype(column) else column.astype("category").dtype
            for name, column in sample.items()
            if name not in unread
        }
        self._labels = np.array(sorted(sample[own.target].unique(), key=lambda label: label == own.favorable))
        self._groups = pd.Index(sample[own.attribute].unique())
        self._x, self.groups = self.features(sample), self.groups_of(sample)
        self.y = (sample[own.target] == own.favorable).to_numpy() * 1
        self._trains = np.random.default_rng(seed).random(len(sample)) < _TRAINING_SHARE

    def features(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame[list(self._types)].astype(self._types)

    def groups_of(self, frame: pd.DataFrame) -> np.ndarray:
        return self._groups.get_indexer(frame[self._attribute])

    def held_out(self) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        return self._x[~self._trains], self.y[~self._trains], self.groups[~self._trains]

    def booster(self, target: np.ndarray) -> Any:
        shape = {
            "n_estimators": 150,
            "learning_rate": 0.1,
            "max_leaves": 16,
            "max_depth": 0,
            "grow_policy": "lossguide",
        }
        model = self._classifier(**shape, enable_categorical=True, n_jobs=1, random_state=self._seed)
        return model.fit(self._x[self._trains], target[self._trains])

    def fitted(self, decide: Callable[[pd.DataFrame], Any]) -> Fit:
        seconds = time.process_time() - self._start
        return Fit("Fitted", seconds, lambda frame: self._labels[np.asarray(decide(frame)).astype(int)])


def _is_plain(cell: Cell) -> bool:
    is_binary = cell.population.task == "BinaryClassification"
    return is_binary and cell.bound is not None and cell.also is None and cell.budget == Cell.budget


@dataclass(frozen=True)
class Tool:
    fit: Callable[[Cell, list[Limit], pd.DataFrame, int], Fit]
    takes: Callable[[Cell], bool] = lambda _: True
    environment: str | None = None
    """Its own virtual environment, in the project's folder."""


TOOLS = {
    "ours": Tool(ours),
    "whole budget": Tool(whole_budget, lambda cell: cell.budget > Cell.budget),
    "release": Tool(ours),
    "OxonFair": Tool(oxonfair, _is_plain, ".venv-peers"),
    "error-parity": Tool(error_parity, lambda cell: _is_plain(cell) and cell.kind != "ratio", ".venv-ceiling"),
}
