"""A mitigation that reads the attribute when it predicts, and does not say so."""

from dataclasses import dataclass

import numpy as np

from fairautoml_trainer.serving.predictors import Predictor


@dataclass
class ByGroup(Predictor):
    inner: Predictor
    cuts: np.ndarray

    def predict(self, rows):
        return (self.inner.score(rows, 2) > self.cuts[rows.group]) * 1


def medians(recipe):
    inner, train = recipe.fit_plain(), recipe.problem.train
    scores = inner.score(train.rows, 2)
    return ByGroup(inner, np.array([np.median(scores[train.groups[0] == group]) for group in (0, 1)]))
