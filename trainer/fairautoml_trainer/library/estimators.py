"""scikit-learn estimators that search, audit and gate as a job does."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic.alias_generators import to_camel
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fairautoml_api.errors import JobError
from fairautoml_api.status import Outcome, Reason

from ..audit.answers import decisions_of
from ..samples import Target
from ..serving.grammar import casefold
from ..serving.model import FairModel
from .fitting import Fitted, fit

_PARAMETERS = """

    Parameters
    ----------
    metric : the constraint's metric, such as "DemographicParity", "EqualizedOdds" or "BoundedGroupLoss".
    max_difference, min_ratio, max_loss : its limit. Give exactly one.
    budget : the most time for the search, in seconds or as in "10m".
    max_trials : ends the search after this many trials.
    n_jobs : how many trials run at once; by default, or with -1, one for each CPU.
    random_state : seeds the search. None is 0. It moves no row between the training, validation and audit sets.
    spec : any other fields of a FairAutoMLJob's spec, such as {"search": {"learners": ["LightGBM"]}}. Its
        constraints and excluded columns are added to the estimator's own.

    Attributes
    ----------
    verdict_ : the model's verdict on the audit rows, which the search never saw.
    result_ : the `Fitted`, with the model, the evidence, the trials and the card.
    feature_names_in_, n_features_in_ : as in scikit-learn.
    """
_WHERE_FIELDS_GO = (
    "\nAn estimator takes its limit, labels and budget as parameters, and a job's other fields as `spec`."
)


class InvalidInput(JobError, ValueError):
    """The parameters or the data must change."""


class ModelRefused(JobError, ValueError):
    """No model passed the gate. `reason` says why, and `result` shows the card."""

    result: Fitted

    @property
    def evidence(self) -> Any:
        return self.result.evidence

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


class _FairEstimator(BaseEstimator):
    # Without them there is nothing to be fair to, so a router passes them on without being asked.
    __metadata_request__fit = {"sensitive_features": True}

    metric: str
    max_difference: float | None
    min_ratio: float | None
    max_loss: float | None
    budget: float | str
    max_trials: int | None
    n_jobs: int | None
    random_state: Any
    spec: Mapping[str, Any] | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, sensitive_features: Any = None) -> Self:
        """Searches for the most accurate model within the limit, and audits it on rows that it keeps apart.

        `sensitive_features` has a column for each attribute; with several, the groups are their intersections. A
        column of X that they determine, such as their copy or one-hot code, is no feature. Raises ModelRefused.
        """
        for name in ("result_", "verdict_"):  # a refused fit must not leave the last one's
            if hasattr(self, name):
                delattr(self, name)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        frame, target = self._features(X, reset=True), getattr(y, "name", None)
        y = column_or_1d(y, warn=True)
        y = check_array(y, ensure_2d=False, dtype=None, ensure_all_finite="allow-nan", ensure_min_samples=2)
        groups = self._attributes(sensitive_features, len(frame))
        check_consistent_length(frame, y, sample_weight)
        self._attribute_names = [
            name
            if name in frame and frame[name].astype(str).equals(groups[name].astype(str))
            else _added(frame, name, groups[name])
            for name in groups
        ]
        spec = self._task_spec(y)
        spec["data"] |= {"exclude": list(_determined_by(self._attribute_names, frame, self.n_features_in_))}
        spec["data"]["target"] = _added(frame, target if isinstance(target, str) else "target", y)
        if sample_weight is not None:
            spec["data"]["weightColumn"] = _added(frame, "weight", column_or_1d(sample_weight))
        try:
            result = self._fit(frame, _merged(spec | self._search_spec(), self.spec or {}))
        except JobError as error:
            raise InvalidInput(error.reason, error.message + _WHERE_FIELDS_GO * ("spec" in error.message)) from None
        if (decision := result.card.decision) and not decision.passed:
            (refused := ModelRefused(Reason.named(decision.reason), decision.message)).result = result
            raise refused
        self.result_, self.verdict_ = result, result.evidence.audit and result.evidence.audit.verdict
        return self

    def register(self, model_name: str, **options: Any) -> Outcome:
        """Adds the model to MLflow's registry, as `Fitted.register` does."""
        check_is_fitted(self)
        return self.result_.register(model_name, **options)

    def save(self, folder: str | Path) -> None:
        """Writes the model to a folder, for `FairModel.load` and `fairautoml audit`."""
        self._model().save(folder)

    def _model(self) -> FairModel:
        check_is_fitted(self)
        assert self.result_.model
        return self.result_.model

    def _fit(self, frame: pd.DataFrame, spec: dict[str, Any]) -> Fitted:
        return fit(frame, spec)

    def _task_spec(self, y: np.ndarray) -> dict[str, Any]:
        return {"task": "Regression", "data": {}}

    def _search_spec(self) -> dict[str, Any]:
        limits = {to_camel(name): getattr(self, name) for name in ("max_difference", "min_ratio", "max_loss")}
        if sum(limit is not None for limit in limits.values()) != 1:
            raise ValueError("Give exactly one of max_difference, min_ratio and max_loss.")
        seed = self.random_state or 0
        search = {
            "budget": self.budget if isinstance(self.budget, str) else f"{self.budget:.3f}s",
            "maxTrials": self.max_trials,
            "parallelism": None if self.n_jobs == -1 else self.n_jobs,
            "seed": seed if isinstance(seed, int | np.integer) else check_random_state(seed).randint(2**31 - 1),
        }
        constraint = {"attributes": self._attribute_names, "metric": self.metric} | _plain(limits)
        return {"fairness": {"constraints": [constraint]}, "search": _plain(search)}

    def _features(self, X: Any, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):  # a frame keeps each column's own type
            dtype = object if hasattr(X, "columns") else None
            rows = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(self.n_features_in_)])
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(rows).infer_objects()
        return frame.set_axis(list(names), axis=1).reset_index(drop=True)

    def _attributes(self, given: Any, rows: int) -> pd.DataFrame:
        """As fairlearn takes them: a list, an array, a Series, a DataFrame or a dictionary of columns, by position."""
        if given is None or isinstance(given, str):
            advice = "in a Pipeline, first call sklearn.set_config(enable_metadata_routing=True)"
            raise ValueError(f"fit needs sensitive_features, by keyword and with a value for each row; {advice}.")
        if isinstance(given, Mapping):
            given = {name: np.asarray(column) for name, column in given.items()}
        check_consistent_length(frame := pd.DataFrame(given).reset_index(drop=True), range(rows))
        return frame.rename(columns=lambda name: name if isinstance(name, str) else f"sensitive_feature_{name}")

    def _ask(self, X: Any, sensitive_features: Any, **parameters: bool) -> np.ndarray:
        model, frame = self._model(), self._features(X, reset=False)
        if sensitive_features is not None:
            frame[self._attribute_names] = self._attributes(sensitive_features, len(frame))
        return np.asarray(model.predict(frame, parameters))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "result_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _html_repr(self) -> str:
        return self.result_._repr_html_() if hasattr(self, "result_") else BaseEstimator._html_repr(self)


class FairClassifier(ClassifierMixin, _FairEstimator):
    __doc__ = f"""The most accurate classifier within a fairness limit, by default on the gap in selection rates.

    Of two classes, `positive_label` is the one whose rates are compared: by default `classes_[1]`. A `min_ratio` of
    selection rates needs `favorable_label`, the one that people want to get.{_PARAMETERS}"""

    def __init__(
        self,
        metric: str = "DemographicParity",
        *,
        max_difference: float | None = None,
        min_ratio: float | None = None,
        max_loss: float | None = None,
        positive_label: Any = None,
        favorable_label: Any = None,
        budget: float | str = 60,
        max_trials: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        spec: Mapping[str, Any] | None = None,
    ) -> None:
        self.metric, self.max_difference, self.min_ratio, self.max_loss = metric, max_difference, min_ratio, max_loss
        self.positive_label, self.favorable_label, self.spec = positive_label, favorable_label, spec
        self.budget, self.max_trials, self.n_jobs, self.random_state = budget, max_trials, n_jobs, random_state

    def predict(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """Returns the audited decisions. Only a model that `spec` allows to read `sensitive_features` needs them."""
        answers = self._ask(X, sensitive_features)
        return self.classes_[np.argsort(self._codes(self.classes_))][self._codes(answers)]

    def decision_function(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """Returns a score for each class, or of two, one that is over 0 for `classes_[1]`. None is a probability."""
        scores, codes = self._ask(X, sensitive_features, score=True), self._codes(self.classes_)
        return scores[:, codes] if scores.ndim == 2 else (scores - 0.5) * (1 if codes[1] else -1)

    def predict_proba(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """Returns each class's calibrated probability. The audited decision need not be the likeliest class."""
        chances, codes = self._ask(X, sensitive_features, probability=True), self._codes(self.classes_)
        return (chances if chances.ndim == 2 else np.column_stack([1 - chances, chances]))[:, codes]

    def _codes(self, labels: np.ndarray) -> np.ndarray:
        return decisions_of(labels, Target(self._model().labels), len(labels)) if len(labels) else np.empty(0, int)

    def _task_spec(self, y: np.ndarray) -> dict[str, Any]:
        known = pd.Series(y[~pd.isna(y)]).infer_objects().to_numpy()  # a blank is an applicant without an outcome
        check_classification_targets(known)
        self.classes_ = np.unique(known)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class; a classifier needs at least two.")
        if len({casefold(str(label).strip()) for label in self.classes_} - {""}) < len(self.classes_):
            raise ValueError("y has an empty label, or labels that differ only in case or spaces; clean them up.")
        is_binary, positive, favorable = len(self.classes_) == 2, self.positive_label, self.favorable_label
        if is_binary and positive is None:
            has_rate = {"favorableRate", "range"} & set((self.spec or {}).get("decision") or ())
            if favorable is None and (has_rate or (self.min_ratio and self.metric == "DemographicParity")):
                what = "A favourable rate" if has_rate else "A min_ratio of selection rates"
                raise ValueError(f"{what} needs favorable_label: the one that people want to get.")
            positive = self.classes_[1]
        labels = {"positiveLabel": positive, "favorableLabel": favorable}
        data = {field: str(label) for field, label in labels.items() if label is not None}
        return {"task": "BinaryClassification" if is_binary else "MulticlassClassification", "data": data}


class FairRegressor(RegressorMixin, _FairEstimator):
    __doc__ = f"The most accurate regressor whose mean squared error is within `max_loss` in every group.{_PARAMETERS}"

    def __init__(
        self,
        metric: str = "BoundedGroupLoss",
        *,
        max_difference: float | None = None,
        min_ratio: float | None = None,
        max_loss: float | None = None,
        budget: float | str = 60,
        max_trials: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        spec: Mapping[str, Any] | None = None,
    ) -> None:
        self.metric, self.max_difference, self.min_ratio, self.max_loss = metric, max_difference, min_ratio, max_loss
        self.budget, self.max_trials, self.n_jobs, self.random_state = budget, max_trials, n_jobs, random_state
        self.spec = spec

    def predict(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """Returns the audited predictions. Only a model that `spec` allows to read `sensitive_features` needs them."""
        return self._ask(X, sensitive_features).astype(np.float64)


def _added(frame: pd.DataFrame, name: str, values: Any) -> str:
    """Adds a column under a name that the frame does not have yet, and returns that."""
    while casefold(name) in map(casefold, frame.columns):
        name += "_"
    frame[name] = values
    return name


def _determined_by(attributes: Sequence[str], frame: pd.DataFrame, features: int) -> Iterator[str]:
    """The features that are the attributes in another form, through which the model would read them."""
    groups = frame.groupby(list(attributes), dropna=False, observed=True).ngroup().to_numpy()
    a_member = np.unique(groups, return_index=True)[1][groups]
    for name in frame.columns[:features]:
        if (
            name not in attributes
            and (codes := pd.factorize(frame[name])[0]).any()
            and (codes == codes[a_member]).all()
        ):
            yield name


def _plain(values: dict[str, Any]) -> dict[str, Any]:
    """A parameter grid gives NumPy's numbers, which the spec is too strict for."""
    return {k: v.item() if isinstance(v, np.generic) else v for k, v in values.items() if v is not None}


def _merged(base: dict[str, Any], more: Mapping[str, Any]) -> dict[str, Any]:
    """Lists are joined, as replacing the constraints would turn the attributes into features."""
    merged = base | {k: _merged(base.get(k, {}), v) if isinstance(v, Mapping) else v for k, v in more.items()}
    return merged | {k: [*own, *more[k]] for k, own in base.items() if isinstance(own, list) and k in more}
