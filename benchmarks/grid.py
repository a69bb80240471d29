"""The paper's grid, and the job that stands for each of its runs."""

from dataclasses import dataclass, replace
from typing import Any

from fairautoml_api.spec import SearchSpec

TABLES: dict[str, tuple[str, dict[str, Any]]] = {
    "adult": ("sex", {"target": "income", "positiveLabel": ">50K", "exclude": ["fnlwgt"]}),
    "bank": ("age_group", {"target": "y", "positiveLabel": "yes", "exclude": ["age"]}),
    "compas": ("sex", {"target": "two_year_recid", "positiveLabel": 1}),
    "meps": ("RACE", {"target": "UTILIZATION", "positiveLabel": 1}),
}
METRICS = {"parity": "DemographicParity", "odds": "EqualizedOdds"}
LIMITS = (0.05, 0.01)
LEARNERS = {
    "xgboost": ["XGBoost"],
    "lightgbm": ["LightGBM"],
    "boosters": ["XGBoost", "LightGBM"],
    "several": ["XGBoost", "LightGBM", "RandomForest", "ExtraTrees", "Linear"],
    "default": SearchSpec().learners,
}

PAPER_SETTING = {"strategy": "Adaptive", "mitigation": "ExponentiatedGradient", "searcher": "CFO", "start": "LowCost"}
_NEVER = {"strategy": "Never", "mitigation": "Auto"}
STRATEGIES: dict[str, dict[str, str]] = {
    "Adaptive": {},
    "Always": {"strategy": "Always"},
    "AsHyperparameter": {"strategy": "AsHyperparameter"},
    "PostHoc": {"strategy": "PostHoc"},
    "Never": _NEVER,
    "FairBO": _NEVER | {"searcher": "Optuna"},
    "Unconstrained": _NEVER,
}
"""Each as its changes to the paper's setting. Unconstrained is plain AutoML: `Never` under NO_LIMIT."""
NO_LIMIT = 0.999


@dataclass(frozen=True, order=True)
class Case:
    seed: int
    learners: str
    table: str
    metric: str
    limit: float
    strategy: str
    budget: int

    @property
    def name(self) -> str:
        parts = self.table, self.metric, self.limit, self.learners, self.strategy, f"{self.budget}s", self.seed
        return "-".join(map(str, parts))

    def without_limit(self) -> "Case":
        return replace(self, metric="parity", limit=NO_LIMIT)

    def spec(self) -> dict[str, Any]:
        attribute, data = TABLES[self.table]
        constraint = {"attributes": [attribute], "metric": METRICS[self.metric], "maxDifference": self.limit}
        search = {"budget": f"{self.budget}s", "loss": "Error", "seed": self.seed, "parallelism": 1}
        setting = PAPER_SETTING | STRATEGIES[self.strategy]
        return {
            "data": data | {"split": {"seed": self.seed}},
            "fairness": {"constraints": [constraint], "minimumVerdict": "Inconclusive", "margin": "None"},
            "search": setting | search | {"learners": LEARNERS[self.learners]},
        }
