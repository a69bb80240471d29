"""Stores a model as an MLflow pyfunc that loads without this package and without pickle."""

import hashlib
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, ColSpec, ParamSchema, ParamSpec, Schema

from .. import serving
from ..data.seen import SeenRows
from ..serving.model import FairModel
from ..serving.self_check import requirements

MODEL_FOLDER = Path("data", "model")
"""Where MLflow puts what `FairModel.save` wrote."""


def log_model(model: FairModel, seen: SeenRows, metadata: dict[str, str]) -> str:
    """Adds the model to the active run, and returns its URI."""
    sources = sorted(Path(serving.__file__).parent.glob("*.py"))
    # Named by its content, so that models from different releases can be loaded side by side.
    package = "fairautoml_model_" + hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
    with tempfile.TemporaryDirectory() as scratch:
        code, data = Path(scratch, package), Path(scratch, MODEL_FOLDER.name)
        code.mkdir()
        for path in sources:
            shutil.copyfile(path, code / path.name)
        model.save(data)
        seen.save(data)
        return mlflow.pyfunc.log_model(
            name="model",
            loader_module=f"{package}.pyfunc",
            data_path=str(data),
            code_paths=[str(code)],
            signature=_signature(model),
            input_example=pd.DataFrame(model.made_up_rows(2)),
            metadata=metadata,
            pip_requirements=[f"mlflow-skinny=={version('mlflow-skinny')}", *requirements(model)],
        ).model_uri


def _signature(model: FairModel) -> ModelSignature:
    # Typed inputs would refuse ordinary frames, such as whole numbers with a blank. The model coerces for itself.
    inputs = Schema([ColSpec(AnyType(), name) for name in model.columns])
    types: dict[Any, str] = {bool: "boolean", int: "long", float: "double", str: "string"}
    outputs = Schema([ColSpec(types[type(model.labels[0]) if model.labels else float])])
    return ModelSignature(inputs, outputs, ParamSchema([ParamSpec("score", "boolean", False)]))
