"""One worker process: takes the problem once, then trial after trial."""

import os
import pickle
import signal
import sys
import threading
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection

from ..imports import import_alone, starting_up
from .executor import Evaluator, failure_of
from .memory import growth_capped


def serve(pipe: Connection) -> None:
    pipe.send("started")
    evaluate: Evaluator = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with starting_up():
        metrics = (constraint.metric for constraint in evaluate.problem.constraints)
        import_alone(
            ["xgboost"] * ("XGBoost" in evaluate.learners), [*evaluate.learners, evaluate.mitigation or "", *metrics]
        )
        evaluate.load_parts()
    pipe.send("ready")
    while True:
        proposal, memory = pipe.recv()
        try:
            with growth_capped(memory):
                pipe.send(evaluate.result_or_failure(proposal))
        except Exception as error:  # the model is too large to send, or cannot be
            pipe.send(failure_of(error))


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the parent's end closes, however the parent ended
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    warnings.simplefilter("ignore")  # a poor configuration shows in its score
    with suppress(EOFError, ConnectionError):  # the parent was killed
        serve(Connection(int(sys.argv[1])))
