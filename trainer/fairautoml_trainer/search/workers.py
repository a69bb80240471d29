"""Trials in worker processes, so that one can be stopped at the deadline, or crash, without harming the job.

Workers are fresh interpreters: a fork would inherit other threads' locks, and `multiprocessing` would run the
caller's script again.
"""

import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from multiprocessing import Pipe, connection
from typing import Self

from fairautoml_api.errors import JobError
from fairautoml_api.status import Reason

from .executor import Evaluator, Measurement
from .history import Proposal
from .memory import free_bytes

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Worker:
    def __init__(self) -> None:
        self.pipe, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker_main", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(path or "." for path in sys.path)},
                stdin=subprocess.PIPE,
                stdout=2,  # standard output is kept for the status
            )
        self.ready = False
        self.proposal: Proposal | None = None

    def hand_over(self, evaluator: Evaluator) -> None:
        """As a stream, since a message would hold the table twice more at each end."""
        assert self.process.stdin
        pickle.dump(evaluator, self.process.stdin, protocol=5)
        self.process.stdin.flush()

    def stop(self) -> str:
        """Ends the process, and says how it ended."""
        self.process.kill()
        with suppress(BrokenPipeError):  # it died while it was being handed the table
            self.process.communicate()
        self.process.wait()
        self.pipe.close()
        code = self.process.returncode
        if code == -signal.SIGKILL:
            return "the worker was killed, most likely for lack of memory"
        return f"the worker crashed ({signal.strsignal(-code) if code < 0 else f'exit code {code}'})"


class LocalWorkers:
    def __init__(self, evaluator: Evaluator, count: int) -> None:
        self._evaluator = evaluator
        self._workers = [_Worker() for _ in range(count)]
        self._memory_each: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.stop()

    def wait_until_ready(self) -> None:
        while not all(worker.ready for worker in self._workers):
            self.wait(1.0)
        free = free_bytes()
        self._memory_each = None if free is None else free // len(self._workers)

    def has_room(self) -> bool:
        return any(worker.ready and worker.proposal is None for worker in self._workers)

    def submit(self, proposal: Proposal) -> None:
        worker = next(worker for worker in self._workers if worker.ready and worker.proposal is None)
        worker.proposal = proposal
        with suppress(OSError):  # `wait` reports a dead worker
            worker.pipe.send((replace(proposal, source=None), self._memory_each))

    def wait(self, seconds: float) -> list[tuple[Proposal, Measurement]]:
        readable = connection.wait([worker.pipe for worker in self._workers], max(seconds, 0))
        ended = []
        for index, worker in enumerate(self._workers):
            if worker.pipe not in readable:
                continue
            try:
                message = worker.pipe.recv()
                if message == "started":
                    worker.hand_over(self._evaluator)
                    continue
            except (EOFError, OSError):
                message = Measurement(failure=worker.stop())
                if not worker.ready:
                    advice = "give the trainer more memory, or lower search.parallelism"
                    raise JobError(
                        Reason.TRIALS_FAILED, f"Before its first trial {message.failure}; {advice}."
                    ) from None
                self._workers[index] = _Worker()
            if worker.proposal:
                ended.append((worker.proposal, message))
            worker.ready, worker.proposal = True, None
        return ended
