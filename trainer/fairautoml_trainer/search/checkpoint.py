"""A search as files: its trials in JSON, and the models that can still matter in their native formats."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal

from fairautoml_api.status import StatusModel

from ..problem import Problem
from ..serving import storage
from .history import History
from .loop import Findings
from .records import TrialRecord, records_of

_INDEX = "checkpoint.json"


class _Index(StatusModel):
    format_version: Literal[1] = 1
    seconds: float
    finished: bool
    went_stale: bool
    trials: list[TrialRecord]


def save(findings: Findings, folder: Path) -> None:
    history, records = findings.history, records_of(findings.history)
    for trial, predictor in findings.predictors.items():
        storage.save(predictor, folder / str(place := history.trials.index(trial)))
        records[place].has_model = True
    index = _Index(seconds=findings.seconds, finished=findings.finished, went_stale=history.went_stale, trials=records)
    (folder / _INDEX).write_text(index.model_dump_json(by_alias=True), encoding="utf-8")


def load(folder: Path, problem: Problem, packages: Collection[str]) -> Findings:
    """Reads a checkpoint, whose models may be built only from our own classes and those of `packages`."""
    index = _Index.model_validate_json((folder / _INDEX).read_bytes())
    history = History(problem.constant_loss, went_stale=index.went_stale)
    findings = Findings(history, index.seconds, finished=index.finished)
    for place, record in enumerate(index.trials):
        history.trials.append(trial := record.restored(history.trials, problem))
        if record.has_model:
            findings.predictors[trial] = storage.load(folder / str(place), packages)
    return findings
