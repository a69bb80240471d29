"""The trainer from Python: `fit` on a DataFrame, and the scikit-learn estimators.

Each is imported when it is first used, as scikit-learn sets environment variables when it is imported.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .estimators import FairClassifier, FairRegressor, ModelRefused
    from .fitting import Fitted, fit

__all__ = ["FairClassifier", "FairRegressor", "Fitted", "ModelRefused", "fit"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(".fitting" if name in ("fit", "Fitted") else ".estimators", __name__), name)
