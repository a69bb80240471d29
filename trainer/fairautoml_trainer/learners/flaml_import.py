"""Imports FLAML without its optional libraries. They take seconds, and LightGBM fails on a system without OpenMP."""

import logging
import os
from importlib import import_module
from typing import Any
from unittest.mock import patch

from ..imports import without


def flaml_module(name: str) -> Any:
    # It tells pyarrow, for the whole process, to ignore time zones.
    with without("lightgbm", "mlflow", "ray"), patch.dict(os.environ):
        module = import_module(name)
    logging.getLogger("flaml").setLevel(logging.ERROR)
    return module
