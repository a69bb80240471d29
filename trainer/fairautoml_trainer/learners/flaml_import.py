"""Imports FLAML without its optional libraries. They take seconds, and LightGBM fails on a system without OpenMP."""

import logging
import os
import sys
from unittest.mock import patch

_hidden = {"lightgbm", "mlflow", "ray"} - sys.modules.keys()
sys.modules.update(dict.fromkeys(_hidden))  # type: ignore[arg-type]
try:
    with patch.dict(os.environ):  # it tells pyarrow, for the whole process, to ignore time zones
        import flaml.automl.model
        import flaml.automl.task.factory
finally:
    for _name in _hidden:
        del sys.modules[_name]

logging.getLogger("flaml").setLevel(logging.ERROR)

__all__ = ["flaml"]
