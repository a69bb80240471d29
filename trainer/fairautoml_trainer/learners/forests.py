"""scikit-learn's random forest and extra trees, exported to plain arrays so that no pickle is stored."""

from typing import Any, ClassVar

import numpy as np
from sklearn import ensemble

from ..problem import Problem
from ..serving.forest import ForestScorer
from .base import Config, Space, TrainingSet, flaml_space


class RandomForest:
    relative_cost = 2.0
    classifier: ClassVar[type] = ensemble.RandomForestClassifier
    regressor: ClassVar[type] = ensemble.RandomForestRegressor

    def space(self, problem: Problem) -> Space:
        return flaml_space("RandomForestEstimator", problem)

    def good_start(self, problem: Problem) -> Config:
        return {"n_estimators": 32, "max_leaves": 256}

    def fit(self, config: Config, data: TrainingSet) -> ForestScorer:
        params = config | {"random_state": data.seed}
        params["max_leaf_nodes"] = params.pop("max_leaves")
        forest = (self.classifier if data.classes else self.regressor)(**params)
        return export_forest(forest.fit(data.x, data.y, data.weights), data.classes)


class ExtraTrees(RandomForest):
    relative_cost = 1.9
    classifier = ensemble.ExtraTreesClassifier
    regressor = ensemble.ExtraTreesRegressor


def export_forest(forest: Any, classes: int) -> ForestScorer:
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    values = np.concatenate([tree.value[:, 0, :] for tree in trees])
    if classes:  # a reduction can relabel a class away
        values = values @ np.eye(classes)[forest.classes_]
    children = [np.column_stack([t.children_left, t.children_right]) + r for t, r in zip(trees, roots, strict=True)]
    return ForestScorer(
        roots=roots,
        features=np.concatenate([tree.feature for tree in trees]).astype(np.int32),
        thresholds=np.concatenate([tree.threshold for tree in trees]),
        blanks_go_left=np.concatenate([tree.missing_go_to_left for tree in trees]).astype(bool),
        children=np.concatenate(children).astype(np.int32),
        values=(values if classes > 2 else values[:, -1]).astype(np.float32),
    )
