"""Trials on an existing Ray cluster, as actors of one CPU each. A node that is lost costs only the trials on it."""

import logging
import os
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any, Self
from unittest.mock import patch

import ray
from ray.exceptions import RayActorError, RayError, RayTaskError

from fairautoml_api.errors import JobError
from fairautoml_api.status import Reason

from .. import QUIET_LIBRARIES
from .executor import Evaluator, Measurement
from .history import Proposal

_SECONDS_TO_WAIT_FOR_A_CPU = 600


def _version() -> str:
    return version("fair-automl-operator")


@ray.remote(num_cpus=1)
class _Actor:
    def load(self, evaluator: Evaluator, trainers_version: str) -> None:
        """Ray hands over the table from its store, which holds one copy on each node."""
        if _version() != trainers_version:
            raise ImportError(f"it has version {_version()}, and the trainer {trainers_version}")
        warnings.simplefilter("ignore")  # a poor configuration shows in its score
        evaluator.load_parts()
        self._evaluator = evaluator

    def evaluate(self, proposal: Proposal) -> Measurement:
        return self._evaluator.result_or_failure(proposal)


@dataclass
class _Worker:
    actor: Any
    awaited: Any
    """The reference to its loading or its trial; None while it is idle."""
    proposal: Proposal | None = None


class RayWorkers:
    def __init__(self, evaluator: Evaluator, address: str, parallelism: int | None, most: int) -> None:
        self._evaluator, self._address, self._parallelism, self._most = evaluator, address, parallelism, most
        self._workers: list[_Worker] = []

    def __enter__(self) -> Self:
        with self._explained(), patch.dict(os.environ, QUIET_LIBRARIES):
            self._connect()
        try:
            with self._explained():
                self._table = ray.put(self._evaluator)
                count = self._parallelism or max(int(ray.cluster_resources().get("CPU", 0)), 1)
                self._workers = [self._start() for _ in range(min(count, self._most))]
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(Exception):  # the cluster ends a job's actors with its connection anyway
            for worker in self._workers:
                ray.kill(worker.actor)
        ray.shutdown()

    def wait_until_ready(self) -> None:
        """For one worker. The others join as the cluster finds room for them."""
        deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_A_CPU
        while not self.has_room():
            if time.monotonic() > deadline:
                message = f"No CPU of the Ray cluster at {self._address} came free in 10 minutes; add nodes."
                raise JobError(Reason.RAY_UNAVAILABLE, message)
            self.wait(1.0)

    def has_room(self) -> bool:
        return any(worker.awaited is None for worker in self._workers)

    def submit(self, proposal: Proposal) -> None:
        worker = next(worker for worker in self._workers if worker.awaited is None)
        with self._explained():
            worker.proposal, worker.awaited = proposal, worker.actor.evaluate.remote(replace(proposal, source=None))

    def wait(self, seconds: float) -> list[tuple[Proposal, Measurement]]:
        busy = {worker.awaited: index for index, worker in enumerate(self._workers) if worker.awaited is not None}
        with self._explained():
            done, _ = ray.wait(list(busy), timeout=max(seconds, 0.001))
            return [ending for reference in done if (ending := self._collect(busy[reference]))]

    def _connect(self, tries: int = 3) -> None:
        try:
            ray.init(self._address, logging_level=logging.ERROR, log_to_driver=False, configure_logging=False)
        except ConnectionAbortedError:  # the head forks a server for each client, which now and then dies in gRPC
            ray.shutdown()
            if tries == 1:
                raise
            self._connect(tries - 1)

    def _collect(self, index: int) -> tuple[Proposal, Measurement] | None:
        worker = self._workers[index]
        proposal, awaited, worker.proposal, worker.awaited = worker.proposal, worker.awaited, None, None
        try:
            result = ray.get(awaited)
        except RayError as error:
            if proposal is None and not _is_a_loss(error):
                cause = _last_line(getattr(error, "cause", error))
                advice = "run the trainer's image on its nodes"
                raise JobError(Reason.RAY_UNAVAILABLE, f"A Ray node cannot run trials ({cause}); {advice}.") from None
            ray.kill(worker.actor)
            self._workers[index] = self._start()
            result = Measurement(failure="its Ray worker or node was lost")
        return (proposal, result) if proposal else None

    def _start(self) -> _Worker:
        actor = _Actor.remote()  # type: ignore[attr-defined]
        return _Worker(actor, actor.load.remote(self._table, _version()))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except JobError:
            raise
        except Exception as error:  # Ray's client raises gRPC's errors, its own and plain ones alike
            cause = f"{type(error).__name__}: {_last_line(error)}"
            advice = "check search.ray.address, and that it has the trainer's versions of Ray and Python"
            message = f"Cannot use the Ray cluster at {self._address} ({cause}); {advice}."
            raise JobError(Reason.RAY_UNAVAILABLE, message) from None


def _last_line(error: BaseException) -> str:
    """Ray's errors hold a remote traceback."""
    return str(error).strip().rpartition("\n")[2][:200]


def _is_a_loss(error: RayError) -> bool:
    """As opposed to a node that is there, but lacks this package."""
    return not error.actor_init_failed if isinstance(error, RayActorError) else not isinstance(error, RayTaskError)
