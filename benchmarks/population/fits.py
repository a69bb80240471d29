"""What the tools share: what a fit gives, our own fit, and a sample as the others take it."""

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
    merits: Sequence[Callable[[pd.DataFrame], np.ndarray]] = ()
    """In place of a model: scores that rise with the chance of the favourable label."""
    frontier: tuple[int, float] | None = None
    """How many models it has, and the CPU seconds that it took."""
    held: int | None = None
    """In how many features `Keep` held any trial to a direction."""


def ours(cell: Cell, limits: list[Limit], sample: pd.DataFrame, seed: int, **fields: Any) -> Fit:
    """Whichever version of the trainer is on the path."""
    from fairautoml_api.errors import JobError
    from fairautoml_trainer.library import fit
    from fairautoml_trainer.search.loop import Findings

    from ..cpu_clock import CpuClock

    spec, library, refusals = cell.spec(limits, seed) | fields, sys.modules[fit.__module__], []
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
    verdict = evidence.audit.verdict if evidence.audit else None
    # Under a decision, an earlier pick would need a cut-off of its own.
    picks_so_far, seconds = () if cell.decision else earlier, getattr(evidence, "frontier_seconds", None)
    frontier = None if seconds is None else (len(fitted.card.frontier), round(seconds, 2))
    held = len({place for trial in fitted.history.trials for place in getattr(trial, "kept", ())})
    return Fit(ending, evidence.search_seconds, predict, verdict, picks_so_far, frontier=frontier, held=held)


class Rows:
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

    def training(self) -> tuple[pd.DataFrame, np.ndarray]:
        return self._x[self._trains], self.y[self._trains]

    def held_out(self) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        return self._x[~self._trains], self.y[~self._trains], self.groups[~self._trains]

    def booster(self, target: np.ndarray) -> Any:
        model = self.classifier(n_estimators=150, learning_rate=0.1, max_leaves=16)
        return model.fit(self._x[self._trains], target[self._trains])

    def classifier(self, **settings: Any) -> Any:
        fixed = {"max_depth": 0, "grow_policy": "lossguide", "enable_categorical": True, "n_jobs": 1}
        return self._classifier(**settings, **fixed, random_state=self._seed)

    def fitted(self, decide: Callable[[pd.DataFrame], Any]) -> Fit:
        seconds = time.process_time() - self._start
        return Fit("Fitted", seconds, lambda frame: self._labels[np.asarray(decide(frame)).astype(int)])
