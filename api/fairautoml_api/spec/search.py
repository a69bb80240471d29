"""`spec.search`: how the budget is spent."""

from typing import Annotated, Literal

from pydantic import Field

from ..base import BuiltInOrExtension, Duration, Rule, Seed, SpecModel, seconds_of
from .mitigations import DEFAULT_MITIGATION, MITIGATIONS

LEARNERS = ("XGBoost", "LightGBM", "RandomForest", "ExtraTrees", "Linear")
MONOTONE_LEARNERS = ("XGBoost", "LightGBM")
"""Those that can keep a feature's direction."""
SEARCHERS = ("Auto", "CFO", "BlendSearch", "Optuna")


class RaySpec(SpecModel):
    address: Annotated[str, Field(max_length=300, pattern=r"^ray://[\[\]A-Za-z0-9.:-]+:[0-9]{1,5}$")]
    """The head's Ray Client server, such as ray://raycluster-head-svc:10001."""


class SearchSpec(SpecModel):
    budget: Duration = "5m"
    """The most wall time for the search, such as 90s, 10m or 1h30m. Reading the data and registering are outside it."""
    loss: Literal["Auto", "Error", "BalancedError", "OneMinusF1", "LogLoss", "OneMinusAUC", "MSE", "MAE"] = "Auto"
    """What the search minimises. Auto is LogLoss with a decision block, MSE for regression, BalancedError when the
    rarest label is under 15% of the rows, and otherwise Error (1 - accuracy); of the last two, a retraining keeps the
    one that its model used. LogLoss and OneMinusAUC judge the probabilities, and without a decision block cut them at
    0.5."""
    strategy: Literal["Adaptive", "Always", "Never", "AsHyperparameter", "PostHoc"] = "Adaptive"
    """When a configuration is mitigated: when that looks the cheaper way to improve (Adaptive), Always, Never, as
    the searcher chooses (AsHyperparameter), or in the second half of the budget (PostHoc). Never also keeps the
    attributes out of training."""
    mitigation: Annotated[str, BuiltInOrExtension(("Auto", *MITIGATIONS))] = Field(
        "Auto",
        description=f"How a model is made fairer: {', '.join(MITIGATIONS)} or an extension's name. Auto starts with"
        f" {DEFAULT_MITIGATION}, and gives some of the other permitted methods a turn when that looks the cheaper way"
        " to improve.",
    )
    learners: Annotated[list[Annotated[str, BuiltInOrExtension(LEARNERS)]], Field(min_length=1, max_length=16)] = [
        "XGBoost"
    ]
    """The kinds of model to try: XGBoost, LightGBM, RandomForest, ExtraTrees, Linear or an extension's name."""
    searcher: Annotated[str, BuiltInOrExtension(SEARCHERS)] = "Auto"
    """What proposes configurations: CFO (which Auto means), BlendSearch, Optuna or an extension's name."""
    start: Literal["Auto", "LowCost"] = "Auto"
    """Auto is the fast start: known good configurations first, early stopping, growing samples of a large table, and an
    end once no trial is worth its cost. LowCost is the paper's: FLAML's spaces, from their cheapest point."""
    seed: Seed = 0
    """Seeds the searcher and the learners. It moves no row between sets."""
    max_trials: Annotated[int, Field(ge=1)] | None = None
    """Ends the search after this many trials, mitigations included, even if budget is left."""
    parallelism: Annotated[int, Field(ge=1, le=256)] | None = None
    """How many trials run at once. By default, the CPUs that the process may use: in a pod, its CPU limit. On Ray,
    all the cluster's."""
    ray: RaySpec | None = None
    """Runs the trials on an existing Ray cluster, which is sent the training and validation rows."""

    rules = (
        Rule(
            "budget",
            "must be at least 1s",
            "!has(self.budget) || duration(self.budget) >= duration('1s')",
            lambda search: search.budget_seconds >= 1,
        ),
        Rule(
            "learners",
            "must not name a learner twice",
            "!has(self.learners) || self.learners.all(a, self.learners.exists_one(b, a == b))",
            lambda search: len(set(search.learners)) == len(search.learners),
        ),
        Rule(
            "mitigation",
            "strategy Never runs no mitigation: remove this field, or use strategy Adaptive",
            "self.?strategy.orValue('') != 'Never' || self.?mitigation.orValue('Auto') == 'Auto'",
            lambda search: search.strategy != "Never" or search.mitigation == "Auto",
        ),
    )

    @property
    def first_mitigation(self) -> str:
        return DEFAULT_MITIGATION if self.mitigation == "Auto" else self.mitigation

    @property
    def budget_seconds(self) -> float:
        return seconds_of(self.budget)
