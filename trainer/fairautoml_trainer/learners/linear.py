"""Logistic regression, or for regression an elastic net, on one-hot categories and standardised numbers."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import ElasticNet, LogisticRegression

from ..problem import Problem
from ..serving.linear import LinearDesign, LinearScorer
from .base import Config, Space, TrainingSet, flaml_space


class Linear:
    relative_cost = 25.0

    def space(self, problem: Problem) -> Space:
        return flaml_space("LRL2Classifier" if problem.target.classes else "ElasticNetEstimator", problem)

    def good_start(self, problem: Problem) -> Config:
        return {} if problem.target.classes else {"alpha": 0.01}

    def fit(self, config: Config, data: TrainingSet) -> LinearScorer:
        known = np.ma.masked_invalid(data.x.astype(np.float64))
        scales = known.std(axis=0).filled(0)
        design = LinearDesign(data.categories, known.mean(axis=0).filled(0), np.where(scales > 0, scales, 1))
        slots, values = design.entries(data.x)
        row_starts = np.arange(0, slots.size + 1, slots.shape[1])
        matrix = sparse.csr_matrix((values.ravel(), slots.ravel(), row_starts), shape=(len(data.x), design.width))
        if not data.classes:
            net = ElasticNet(**config, random_state=data.seed).fit(matrix, data.y, data.weights)
            return LinearScorer(design, net.coef_[:, None], np.array([net.intercept_]), logistic=False)
        model = LogisticRegression(**config).fit(matrix, data.y, data.weights)
        if data.classes == 2:
            return LinearScorer(design, model.coef_.T, model.intercept_, logistic=True)
        # A reduction can relabel a class away. Of just two, scikit-learn scores the second against a zero.
        coefficients, intercepts = np.zeros((design.width, data.classes)), np.full(data.classes, -np.inf)
        intercepts[model.classes_] = 0
        scored = model.classes_[-len(model.coef_) :]
        coefficients[:, scored], intercepts[scored] = model.coef_.T, model.intercept_
        return LinearScorer(design, coefficients, intercepts, logistic=True)
