"""Stores a model as an MLflow pyfunc that loads without this package and without pickle."""

import hashlib
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

from .. import serving
from ..serving import storage
from ..serving.model import FairModel


def log_model(model: FairModel) -> str:
    """Adds the model to the active run, and returns its URI."""
    sources = sorted(Path(serving.__file__).parent.glob("*.py"))
    # Named by its content, so that models from different releases can be loaded side by side.
    package = "fairautoml_model_" + hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
    libraries = {"mlflow-skinny", "numpy", "pandas"}
    libraries.update(*(getattr(part, "requirements", ()) for part in storage.parts(model)))
    with tempfile.TemporaryDirectory() as scratch:
        code, data = Path(scratch, package), Path(scratch, "model")
        code.mkdir()
        for path in sources:
            shutil.copyfile(path, code / path.name)
        model.save(data)
        return mlflow.pyfunc.log_model(
            name="model",
            loader_module=f"{package}.model",
            data_path=str(data),
            code_paths=[str(code)],
            signature=_signature(model),
            pip_requirements=[f"{name}=={version(name)}" for name in sorted(libraries)],
        ).model_uri


def _signature(model: FairModel) -> ModelSignature:
    # Typed inputs would refuse ordinary frames, such as whole numbers with a blank. The model coerces for itself.
    inputs = Schema([ColSpec(AnyType(), name) for name in model.columns])
    types: dict[Any, str] = {bool: "boolean", int: "long", float: "double", str: "string"}
    return ModelSignature(inputs, Schema([ColSpec(types[type(model.labels[0]) if model.labels else float])]))
