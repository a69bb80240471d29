"""Keeps a monitor's state in an MLflow run of its own. Its files never change, and one tag on the version names the
present state: whenever a pass is killed, or overtaken by another, that tag names a whole one."""

import hashlib
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from fairautoml_api.base import digest
from fairautoml_api.errors import JobError
from fairautoml_api.resource import FairAutoMLRelease
from fairautoml_api.status import Reason

from ..monitor import words
from ..monitor.page import PAGE
from ..monitor.state import State
from . import standing, tags
from .server import FAILURES, Server, tolerating

_FOLDER = "state"
_RESTART = "give monitor.restartToken a new value to count afresh"


class Overtaken(Exception):
    """Another pass has stored its state since this one began."""


class _Pointer(standing.Finding):
    key: str = ""
    run_id: str = ""
    state: str = ""


class MonitorStore:
    def __init__(self, release: FairAutoMLRelease, server: Server, version: Any, scratch: Path) -> None:
        monitor = release.spec.monitor
        assert monitor
        self._release, self._server, self._client, self._scratch = release, server, server.client, scratch
        self._version, self._source = version, digest(release.full_name)
        # Counts under another policy, or from another day on, are of something else.
        policy = monitor.policy if monitor.policy and tags.KEY not in version.tags else None
        self._key = digest(
            [
                monitor.restart_token,
                monitor.traffic.since,
                policy and policy.model_dump(mode="json", exclude_defaults=True),
            ]
        )
        self._stored = self._pointer_of(version)
        self._pointer = self._stored.model_copy() if self._stored.key == self._key else _Pointer(key=self._key)
        self._needed, self._retired, self._root = set[str](), list[str](), ""

    def load(self) -> State:
        if not self._pointer.state:
            return State()
        try:
            state = State.model_validate_json(self.path_of(self._pointer.state).read_bytes())
        except ValueError:
            raise JobError(
                Reason.REGISTRY_UNUSABLE, f"A later release wrote the monitor's state; {_RESTART}."
            ) from None
        self._needed, self._retired = {*state.blobs, self._pointer.state}, state.retired
        return state

    def path_of(self, name: str) -> Path:
        with self._server.fetched(f"{self._artifacts()}/{_FOLDER}/{name}", self._release.model_name) as path:
            if path and _name_of(path) == name:
                return Path(shutil.move(path, self._scratch / name))
        raise JobError(
            Reason.REGISTRY_UNUSABLE, f"The monitor's run {self._pointer.run_id} has lost a file; {_RESTART}."
        )

    def keep(self, path: Path) -> str:
        if (name := _name_of(path)) not in self._needed:
            self._client.log_artifact(self.run_id(), str(path.rename(self._scratch / name)), _FOLDER)
        return name

    def run_id(self) -> str:
        if not self._pointer.run_id:
            number, experiment = str(self._version.version), self._server.experiment_id(self._release.model_name)
            own = {tags.MONITOR_OF: f"{self._release.full_name} {number}"}
            run = self._client.create_run(experiment, tags=own, run_name=f"monitor of version {number}").info
            self._client.set_terminated(run.run_id)
            self._pointer.run_id = run.run_id
        return self._pointer.run_id

    def commit(self, state: State, page: str) -> None:
        run_id, status = self.run_id(), state.status
        state.retired, status.run_id = sorted(self._needed - state.blobs), run_id
        (path := self._scratch / "next").write_text(state.model_dump_json(by_alias=True, exclude_none=True), "utf-8")
        self._pointer = self._pointer.model_copy(update={"state": self.keep(path)})
        self._check_not_overtaken()
        self._client.log_text(run_id, page, PAGE)
        self.point_at(state)
        with suppress(*FAILURES):  # the pod may be allowed to write, and not to delete
            for name in set(self._retired) - state.blobs - self._needed - {self._pointer.state}:
                get_artifact_repository(self._artifacts()).delete_artifacts(f"{_FOLDER}/{name}")

    def point_at(self, state: State) -> None:
        """Makes the stored state the present one, with its words for the version's description."""
        status, link = state.status, self._server.artifact_link(self._pointer.run_id, PAGE)
        self._pointer.standing = (
            "Breached" if status.breached_at else "NoBreach" if words.shows_no_breach(state) else "NotMeasured"
        )
        until = f"Watched by {self._release.full_name}{f', up to {status.last_traffic_time}' * bool(status.rows)}."
        self._pointer.text = " ".join(
            [words.headline(state), *words.remarks(state), until, f"[Open its history]({link})"]
        )
        if self._pointer != self._stored:
            self._check_not_overtaken()
            standing.report(self._client, self._version, self._source, self._pointer)

    def _check_not_overtaken(self) -> None:
        self._version = self._client.get_model_version(self._version.name, self._version.version)
        if self._pointer_of(self._version) != self._stored:
            raise Overtaken

    def _artifacts(self) -> str:
        with tolerating("RESOURCE_DOES_NOT_EXIST"):
            self._root = self._root or self._client.get_run(self._pointer.run_id).info.artifact_uri
            return self._root
        raise JobError(Reason.REGISTRY_UNUSABLE, f"The monitor's run was removed from MLflow; {_RESTART}.")

    def _pointer_of(self, version: Any) -> _Pointer:
        try:
            return _Pointer.model_validate_json(version.tags.get(f"{tags.FINDING}.{self._source}", "{}"))
        except ValueError:
            message = f"The tag {tags.FINDING}.{self._source} of version {version.version} is not of this release"
            raise JobError(Reason.REGISTRY_UNUSABLE, f"{message}; delete it to count afresh.") from None


def _name_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
