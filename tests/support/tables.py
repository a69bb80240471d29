"""Small made-up tables, as the trainer splits them."""

import numpy as np
import pandas as pd

from fairautoml_api.resource import FairAutoMLJob, validate
from fairautoml_trainer.audit.judging import Observations, judge
from fairautoml_trainer.data.layout import Table
from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.learners.evaluation import evaluate
from fairautoml_trainer.pipeline import split
from fairautoml_trainer.samples import Predictions
from testbed.manifests import manifest

# The mitigations that can be expected to reach a limit. One with nothing to turn, such as reweighing, cannot.
REACH_A_LIMIT = "Lagrangian", "ExponentiatedGradient", "GridSearch", "GroupThresholds", "DisparateImpactRepair"


def loans(rows=4000, seed=0, advantage=1.2, shift=0):
    """`club` gives sex away and helps to predict the targets, so a plain model has a wide gap."""
    random = np.random.default_rng(seed)
    male = random.random(rows) < 0.55
    income = (random.normal(size=rows) - shift * ~male).round(3)
    region = random.choice(["north", "south", "NA"], rows)
    merit = 1.5 * income + advantage * male + 0.5 * (region == "north") + random.normal(scale=0.7, size=rows)
    return pd.DataFrame(
        {
            "income": income,
            "children": random.poisson(1.2, rows),
            "region": region,
            "club": np.where(male ^ (random.random(rows) < 0.05), "rowing", "netball"),
            "sex": np.where(male, "male", "female"),
            "age": random.integers(18, 80, rows),
            "decision": np.where(merit > 0.9, "grant", "refuse"),
            "grade": np.array(["low", "mid", "top"])[np.digitize(merit, [0, 1.6])],
            "amount": (50_000 + 8000 * merit + np.where(male, 0, 9000) * np.abs(income)).round(),
        }
    )


def month_of(month, rows, shift=0):
    """After a shift, the women who apply earn that much less."""
    return loans(rows, seed=100 + month, shift=shift).assign(month=month)


def job(**changes):
    return validate(FairAutoMLJob, manifest(**changes))


def prepare(frame, spec, last_loss=None, layout=None):
    return split(Table(frame, layout), spec, last_loss)[0]


def prepared(frame=None, **changes):
    return prepare(loans() if frame is None else frame, job(**changes).spec)


def judged(unseen, decisions):
    return judge(Observations(unseen.sample, Predictions(decisions)), unseen.policy)


def validate_on(problem, predictor):
    return evaluate(problem, problem.validation, Predictions(predictor.predict(problem.validation.rows)))


def small_config(learner_name, problem):
    """The learner's good start, cut down to a few small trees."""
    learner = LEARNERS[learner_name]()
    space = learner.space(problem)
    config = {name: entry["init_value"] for name, entry in space.items() if "init_value" in entry}
    small = {"n_estimators": 8, "max_leaves": 12, "num_leaves": 12, "learning_rate": 0.4, "max_features": 0.8}
    return config | learner.good_start(problem) | {name: value for name, value in small.items() if name in space}


def sizes_of(sets):
    return [sets.facts.train_rows, sets.facts.validation_rows, sets.facts.audit_rows]
