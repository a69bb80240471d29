"""Finds a named part of the search: among our own, or else among the entry points of users' packages."""

from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from typing import Any

from pydantic.alias_generators import to_snake

from fairautoml_api.errors import invalid_spec


@dataclass(frozen=True)
class Catalogue:
    """A built-in part is in the package's file of its name, or else in `shared_file`. Only a part that is used is
    imported, with its libraries."""

    kind: str
    package: str
    built_in: tuple[str, ...]
    shared_file: str = ""

    def __getitem__(self, name: str) -> Any:
        try:
            return self._load(name)
        except (ImportError, OSError) as error:  # LightGBM without the system's libgomp, say
            raise invalid_spec(f"{name} cannot be loaded here: {error}; install that.") from None

    def module_of(self, name: str) -> str:
        modules = (f"{self.package}.{file}" for file in (to_snake(name), name.lower()))
        return next(filter(find_spec, modules), f"{self.package}.{self.shared_file or to_snake(name)}")

    def _load(self, name: str) -> Any:
        if name in self.built_in:
            module = import_module(self.module_of(name))
            return function if callable(function := getattr(module, to_snake(name), None)) else getattr(module, name)
        group = f"fairautoml.{self.kind}"
        installed = entry_points(group=group)
        if name not in installed.names:
            raise invalid_spec(
                f"No installed package adds {name!r} to the entry points {group}; install the one that does in the"
                f" trainer's image, or use one of {', '.join([*self.built_in, *sorted(installed.names)])}."
            )
        return installed[name].load()


def extension_packages() -> set[str]:
    """Lists the packages that add parts, whose classes a stored model may therefore name."""
    ours = (entry for kind in ("learners", "mitigations") for entry in entry_points(group=f"fairautoml.{kind}"))
    return {entry.module.partition(".")[0] for entry in ours}
