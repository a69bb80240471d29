"""Fits one other tool on rows that `peers` has written. It runs in the peers' environment, without this project."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

Predict = Callable[[pd.DataFrame], np.ndarray]


def mljar(train: pd.DataFrame, validation: pd.DataFrame, metric: str, limit: float, seed: int, folder: Path) -> Predict:
    from supervised.automl import AutoML

    rows = pd.concat([train, validation], ignore_index=True)
    automl = AutoML(
        results_path=str(folder / "mljar"),
        mode="Perform",
        algorithms=["Xgboost"],
        total_time_limit=30,
        eval_metric="accuracy",
        validation_strategy={"validation_type": "custom"},
        fairness_metric={"parity": "demographic_parity_difference", "odds": "equalized_odds_difference"}[metric],
        fairness_threshold=limit,
        golden_features=False,
        features_selection=False,
        explain_level=0,
        n_jobs=1,
        random_state=seed,
        verbose=0,
    )
    split = np.arange(len(train)), np.arange(len(train), len(rows))
    automl.fit(_features(rows), rows.y, cv=[split], sensitive_features=rows.group.map("group {}".format))
    return lambda frame: automl.predict(_features(frame))


def oxonfair(train: pd.DataFrame, validation: pd.DataFrame, metric: str, limit: float, seed: int, _: Path) -> Predict:
    """With a second model that estimates the group, so that it too reads no attribute when it predicts."""
    from oxonfair import DataDict, FairPredictor, group_metrics
    from xgboost import XGBClassifier

    def fitted(target: pd.Series) -> XGBClassifier:
        shape = {
            "n_estimators": 150,
            "learning_rate": 0.1,
            "max_leaves": 16,
            "max_depth": 0,
            "grow_policy": "lossguide",
        }
        return XGBClassifier(**shape, enable_categorical=True, n_jobs=1, random_state=seed).fit(
            _features(train), target
        )

    held_out = DataDict(validation.y, _features(validation), validation.group)
    fair = FairPredictor(fitted(train.y), held_out, inferred_groups=fitted(train.group))
    gap = group_metrics.demographic_parity if metric == "parity" else group_metrics.equalized_odds_max
    fair.fit(group_metrics.accuracy, gap, limit)
    return lambda frame: fair.predict({"data": _features(frame)})


def _features(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.drop(columns=["y", "group", "set"])


def main(tool: str, folder: Path, metric: str, limit: float, seed: int) -> None:
    rows = pd.read_parquet(folder / "rows.parquet")
    train, validation, audit = (rows[rows.set == name] for name in ("train", "validation", "audit"))
    __import__({"mljar": "supervised.automl", "oxonfair": "oxonfair"}[tool])  # so that importing is not timed
    start = time.process_time()
    predict = {"mljar": mljar, "oxonfair": oxonfair}[tool](train, validation, metric, limit, seed, folder)
    seconds = time.process_time() - start
    (folder / "answer.json").write_text(json.dumps([seconds, np.asarray(predict(audit)).astype(int).tolist()]))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3], float(sys.argv[4]), int(sys.argv[5]))
