"""Stores a model as an MLflow pyfunc that loads without this package and without pickle, and opens stored ones."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd
from mlflow.entities import LoggedModelOutput
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, ParamSchema, ParamSpec, Schema

from fairautoml_api.errors import JobError
from fairautoml_api.logs import without_secrets
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Reason

from .. import serving
from ..audit.evidence import Evidence
from ..audit.outside_model import OutsideModel
from ..data.seen import SeenRows
from ..extensions import extension_packages
from ..serving.model import PARAMETERS, FairModel
from ..serving.self_check import requirements
from . import tags
from .server import LASTING, Server


class NotLoaded(Exception):
    """Its text is the cause, and quotes nothing."""


def log_model(client: mlflow.MlflowClient, run_id: str, model: FairModel, evidence: Evidence) -> str:
    """Adds the model to the run, and returns its URI. MLflow's own log_model would use a notebook's active run."""
    logged = client.create_logged_model(client.get_run(run_id).info.experiment_id, "model", run_id)
    facts = {tags.SPLIT_SCHEME: evidence.data.split_scheme, tags.FINGERPRINT: evidence.data.fingerprint}
    facts |= {tags.EVIDENCE: evidence.audit.evidence} if evidence.audit else {}
    with tempfile.TemporaryDirectory() as scratch:
        details = Model(run_id=run_id, model_id=logged.model_id, metadata=facts | {tags.LOSS_NAME: evidence.loss_name})
        save_pyfunc(model, folder := Path(scratch, "model"), details)
        client.log_model_artifacts(logged.model_id, str(folder))
    client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, 0)])
    return client.finalize_logged_model(logged.model_id, "READY").model_uri


def save_pyfunc(model: FairModel, folder: Path, details: Model | None = None) -> None:
    sources = sorted(Path(serving.__file__).parent.glob("*.py"))
    # Named by its content, so that models from different releases can be loaded side by side.
    package = "fairautoml_model_" + hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
    # Typed inputs would refuse ordinary frames, such as whole numbers with a blank. The model coerces for itself.
    inputs = Schema([ColSpec(AnyType(), name) for name in model.columns])
    types: dict[Any, str] = {bool: "boolean", int: "long", float: "double", str: "string"}
    outputs = Schema([ColSpec(types[type(model.labels[0]) if model.labels else float])])
    parameters = ParamSchema([ParamSpec(name, types[type(default)], default) for name, default in PARAMETERS.items()])
    with tempfile.TemporaryDirectory() as scratch:
        (code := Path(scratch, package)).mkdir()
        for path in sources:
            shutil.copyfile(path, code / path.name)
        model.save(data := Path(scratch, "model"))
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module=f"{package}.pyfunc",
            data_path=str(data),
            code_paths=[str(code)],
            mlflow_model=details,
            signature=ModelSignature(inputs, outputs, parameters),
            input_example=pd.DataFrame(model.made_up_rows(2)),
            pip_requirements=[f"mlflow-skinny=={version('mlflow-skinny')}", *requirements(model)],
        )


def load_model(server: Server, model_name: str, uri: str) -> FairModel:
    """Reads a stored model with our code. Its own would run here, with this namespace's credentials."""
    with server.fetched(uri, model_name) as folder:
        try:
            if folder:
                return FairModel.load(folder / "data/model", extension_packages())
        except Exception as error:
            raise NotLoaded(type(error).__name__) from None
    raise NotLoaded("its files are gone")


@contextmanager
def any_model(uri: str, spec: JobSpec) -> Iterator[OutsideModel]:
    """Opens any pyfunc model, or a folder that `FairModel.save` wrote. That runs the model's code."""
    is_on_server = uri.startswith(("models:", "runs:", "mlflow-artifacts:"))
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as session:
        if is_on_server:
            session.enter_context(Server.of(spec.registry, spec.data.s3).session())
        try:
            folder = Path(uri if Path(uri).is_dir() else mlflow.artifacts.download_artifacts(uri, dst_path=scratch))
            loaded = FairModel.load(folder) if (folder / "model.json").exists() else mlflow.pyfunc.load_model(folder)
        except Exception as error:
            if is_on_server and isinstance(error, MlflowException) and error.error_code not in LASTING:
                raise  # for the session to explain
            cause = " ".join(without_secrets(str(error)).split())[:200]
            advice = "check the URI, and install the model's requirements beside fairautoml"
            raise JobError(Reason.INVALID_MODEL, f"Cannot load the model ({cause}); {advice}.") from None
        facts = {} if isinstance(loaded, FairModel) else loaded.metadata.metadata or {}
        if isinstance(loaded, FairModel) or tags.SPLIT_SCHEME in facts:
            own = loaded.get_raw_model()
            seen = SeenRows.from_bytes(getattr(own, "seen_rows", b""), facts.get(tags.SPLIT_SCHEME, ""), spec)
            fingerprint = facts.get(tags.FINGERPRINT, seen and seen.fingerprint)
            folds = own.predictor if facts.get(tags.EVIDENCE) == "CrossFitted" else None
            yield OutsideModel(own.predict, None, None, own, seen, fingerprint, facts.get(tags.LOSS_NAME), folds)
        else:
            yield OutsideModel(loaded.predict, loaded.metadata.get_input_schema(), _predict_proba(loaded))


def _predict_proba(loaded: mlflow.pyfunc.PyFuncModel) -> Callable[[pd.DataFrame], pd.DataFrame] | None:
    """Through pyfunc, a scikit-learn classifier gives only its labels."""
    with suppress(NotImplementedError):
        if hasattr(raw := loaded.get_raw_model(), "predict_proba") and hasattr(raw, "classes_"):
            return lambda rows: pd.DataFrame(raw.predict_proba(rows), columns=list(raw.classes_))
    return None
