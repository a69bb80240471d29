"""Libraries import their optional partners, which takes seconds. These keep them from it."""

import gc
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

from fairautoml_api.base import is_extension


@contextmanager
def without(*modules: str) -> Iterator[None]:
    """Makes those that are not imported yet look absent for a while."""
    hidden = set(modules) - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


@contextmanager
def starting_up() -> Iterator[None]:
    """For our own processes. What imports make lives to the end, so the collector need never look through it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def import_alone(libraries: Iterable[str], parts: Iterable[str]) -> None:
    """For our own processes. The libraries lose their scikit-learn interfaces, which only an extension could want."""
    if not any(map(is_extension, parts)):
        with without("sklearn", "flaml.automl", "mlflow", "ray"), warnings.catch_warnings(action="ignore"):
            for name in libraries:
                with suppress(ImportError, OSError):  # the part that needs it says so
                    import_module(name)
