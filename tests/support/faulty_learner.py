"""A learner that goes wrong as its configuration says."""

import os
import signal
import time

import numpy as np

from fairautoml_trainer.learners.linear import Linear


class Faulty(Linear):
    def fit(self, config, data):
        match config.get("fault"):
            case "crash":
                os.kill(os.getpid(), signal.SIGSEGV)
            case "killed":
                os.kill(os.getpid(), signal.SIGKILL)
            case "greedy":
                np.ones(2**30, dtype=np.uint8)
            case "error":
                raise ValueError("no such luck\nand a second line")
            case "hang":
                time.sleep(3600)
        return super().fit({}, data)


class Hanging(Faulty):
    def fit(self, config, data):
        return super().fit({"fault": "hang"}, data)


class Broken(Faulty):
    def fit(self, config, data):
        return super().fit({"fault": "error"}, data)
