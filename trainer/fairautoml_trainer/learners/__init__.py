"""Kinds of model. To add one, write a `Learner` in a new file and list it in `LEARNERS`."""

from ..extensions import Catalogue

LEARNERS = Catalogue(
    "learners",
    __name__,
    {
        "XGBoost": "xgboost:XGBoost",
        "LightGBM": "lightgbm:LightGBM",
        "RandomForest": "forests:RandomForest",
        "ExtraTrees": "forests:ExtraTrees",
        "Linear": "linear:Linear",
    },
)
