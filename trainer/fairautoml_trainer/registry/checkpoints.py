"""Keeps a running search in its MLflow run, and finds the furthest one of a key for the next attempt."""

import logging
import tempfile
import threading
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from pydantic import BaseModel

from fairautoml_api.errors import JobError

from ..extensions import extension_packages
from ..problem import Problem
from ..search import checkpoint
from ..search.loop import Findings
from . import tags
from .runs import Runs
from .server import FAILURES

logger = logging.getLogger(__name__)
_FOLDER = "checkpoints"
_SHORTEST_PAUSE, _LONGEST_PAUSE = 5.0, 60.0
_SHARE_OF_SEARCH_AT_RISK, _SHARE_OF_TIME_WRITING = 0.1, 0.05


class _Pointer(BaseModel):
    """A tag, set after the upload. Two files take turns, so the one that it names is never half written."""

    file: Literal["a.zip", "b.zip"]
    trials: int
    seconds: float
    finished: bool


class Checkpoints:
    def __init__(self, runs: Runs) -> None:
        self._client, self._runs, self._one_at_a_time = runs.client, runs, threading.Lock()
        self.latest: Findings | None = None
        self._written: _Pointer | None = None

    @property
    def is_finished(self) -> bool:
        return self.latest is not None and self.latest.finished

    def furthest(self, key: str, problem: Problem, past_rows: int) -> Findings | None:
        """Beside other incumbents, the same table may have shown another shift, and its trials other figures."""
        alike = (pair for pair in self._pointers(key) if self._past_rows_of(pair[0]) == past_rows)
        for run_id, pointer in sorted(alike, key=lambda pair: (not pair[1].finished, -pair[1].seconds)):
            with self._runs.fetched(f"runs:/{run_id}/{_FOLDER}/{pointer.file}") as archive:
                try:
                    if archive:
                        with zipfile.ZipFile(archive) as files:
                            files.extractall(folder := archive.with_name("unpacked"))
                        findings = checkpoint.load(folder, problem, extension_packages())
                        findings.seconds = max(findings.seconds, pointer.seconds)
                        return findings
                except Exception as error:  # however it is damaged, searching again mends it
                    logger.warning("The checkpoint in run %s does not load (%s)", run_id, type(error).__name__)
        return None

    @contextmanager
    def written_to(self, run_id: str) -> Iterator[None]:
        """Writes `latest` now and then in the background, and once more if the search is cut short."""
        threading.Thread(target=self._write_until, args=[run_id, stop := threading.Event()], daemon=True).start()
        try:
            yield
        except (KeyboardInterrupt, JobError):
            self._try_to_write(run_id)
            raise
        finally:
            stop.set()

    def write(self, run_id: str) -> None:
        with self._one_at_a_time:
            findings, last = self.latest, self._written
            if findings is None or (last and last.finished):
                return
            trials = len(findings.history.trials)
            if last and (last.trials, last.finished) == (trials, findings.finished):
                file = last.file
            else:
                self._upload(run_id, findings, file := "b.zip" if last and last.file == "a.zip" else "a.zip")
            pointer = _Pointer(file=file, trials=trials, seconds=findings.seconds, finished=findings.finished)
            self._client.set_tag(run_id, tags.CHECKPOINT, pointer.model_dump_json())
            self._written = pointer

    def discard(self, key: str) -> None:
        """Deletes all of the key's. They hold models that nobody audited, and a stored result makes them useless."""
        with suppress(*FAILURES):
            for run_id, _ in list(self._pointers(key)):
                self._client.delete_tag(run_id, tags.CHECKPOINT)
                with suppress(*FAILURES):  # the trainer may be allowed to write, and not to delete
                    get_artifact_repository(self._client.get_run(run_id).info.artifact_uri).delete_artifacts(_FOLDER)

    def _past_rows_of(self, run_id: str) -> int:
        return int(self._client.get_run(run_id).data.tags.get(tags.PAST_ROWS, 0))

    def _pointers(self, key: str) -> Iterator[tuple[str, _Pointer]]:
        for run in self._runs.with_key(key):
            with suppress(KeyError, ValueError):
                yield run.info.run_id, _Pointer.model_validate_json(run.data.tags[tags.CHECKPOINT])

    def _write_until(self, run_id: str, stop: threading.Event) -> None:
        pause = _SHORTEST_PAUSE
        while not stop.wait(pause):
            began, is_written = time.monotonic(), self._try_to_write(run_id)
            at_risk = _SHARE_OF_SEARCH_AT_RISK * (self.latest.seconds if self.latest else 0)
            affordable = (time.monotonic() - began) / _SHARE_OF_TIME_WRITING if is_written else 0
            pause = max(_SHORTEST_PAUSE, min(at_risk, _LONGEST_PAUSE), affordable)

    def _try_to_write(self, run_id: str) -> bool:
        try:
            self.write(run_id)
        except Exception as error:  # the search goes on whatever happens here
            logger.warning("No checkpoint could be written (%s)", type(error).__name__)
            return False
        return True

    def _upload(self, run_id: str, findings: Findings, name: str) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "checkpoint")).mkdir()
            checkpoint.save(findings, folder)
            with zipfile.ZipFile(archive := Path(scratch, name), "w") as files:
                for path in folder.rglob("*"):
                    files.write(path, path.relative_to(folder))
            self._client.log_artifact(run_id, str(archive), _FOLDER)
