"""scikit-learn's own checks. They give no attribute, and too few rows for any audit, so these subclasses add both."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from fairautoml_trainer.library import FairClassifier, FairRegressor

pytestmark = pytest.mark.faults
ROWS = 2000


class Enlarged:
    def _attributes(self, given, rows):
        return super()._attributes(np.arange(rows) % 2, rows)

    def _fit(self, frame, spec):
        """Surrounds each row with near neighbours of both groups."""
        random, features = np.random.default_rng(0), frame.columns[: self.n_features_in_]
        large = frame.iloc[np.arange(ROWS) % len(frame)].reset_index(drop=True)
        for name in features:
            if pd.api.types.is_numeric_dtype(column := large[name]):
                large[name] = column + random.normal(0, 0.01 * (column.std() or 1), ROWS)
        large[self._attribute_names[0]], spec["data"]["exclude"] = random.integers(2, size=ROWS), []
        return super()._fit(large, spec)


class Classifier(Enlarged, FairClassifier):
    pass


class Regressor(Enlarged, FairRegressor):
    pass


SETTINGS = {"max_trials": 1, "n_jobs": 1, "spec": {"fairness": {"margin": "None"}, "search": {"strategy": "Never"}}}
EXPECTED_TO_FAIL = {
    "check_sample_weight_equivalence_on_dense_data": "A weight is not a repeated row: copies count as one person.",
}


@parametrize_with_checks([Classifier(max_difference=0.9, **SETTINGS), Regressor(max_loss=1e12, **SETTINGS)])
def test_scikit_learns_check(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or that check is skipped
    if check.func.__name__ == "check_classifiers_train":  # all of it but that the decision is the likeliest class
        monkeypatch.delattr(FairClassifier, "predict_proba")
    with pytest.raises(AssertionError) if check.func.__name__ in EXPECTED_TO_FAIL else nullcontext():
        check(estimator)
