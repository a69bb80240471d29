"""The model's side of `mlflow.pyfunc.load_model`.

MLflow checks a call before the model sees it: it drops unknown parameters, infers each column's type again, and
quotes the caller's rows in its errors. A model has no setting against that, so calls of this one pass it by.
"""

from functools import wraps
from typing import Any

from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import BAD_REQUEST
from mlflow.pyfunc import PyFuncModel

from .model import FairModel
from .schema import Unreadable


class Refused(MlflowException, ValueError):
    """MLflow's server shows the text of its own exceptions only, after it has put the rows into `message`."""

    @property
    def message(self) -> str:
        return str(self)

    @message.setter
    def message(self, _with_the_rows: str) -> None:
        pass


_for_other_models = PyFuncModel.predict


@wraps(_for_other_models)
def _predict(self: Any, data: Any, params: dict[str, Any] | None = None) -> Any:
    if not isinstance(self._model_impl, FairModel):
        return _for_other_models(self, data, params)
    try:
        return self._model_impl.predict(data, params)
    except Unreadable as error:
        raise Refused(str(error), BAD_REQUEST) from None


PyFuncModel.predict = _predict


def _load_pyfunc(folder: str) -> FairModel:
    return FairModel.load(folder)
