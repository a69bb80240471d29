"""Imports FLAML without LightGBM, which FLAML would load, and which fails on a system that lacks OpenMP."""

import logging
import sys

if _hide := "lightgbm" not in sys.modules:
    sys.modules["lightgbm"] = None  # type: ignore[assignment]
try:
    import flaml.automl.model
    import flaml.automl.task.factory
finally:
    if _hide:
        del sys.modules["lightgbm"]

logging.getLogger("flaml").setLevel(logging.ERROR)

__all__ = ["flaml"]
