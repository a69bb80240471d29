"""When to mitigate. Each strategy is a `FairSearcher`."""

from ...extensions import Catalogue

STRATEGIES = Catalogue(
    "strategies", __name__, ("Adaptive", "Always", "Never", "AsHyperparameter", "PostHoc"), "baselines"
)
