"""When to mitigate. Each strategy is a `FairSearcher`."""

from ...extensions import Catalogue

STRATEGIES = Catalogue(
    "strategies",
    __name__,
    {
        "Adaptive": "adaptive:Adaptive",
        "Always": "constrained:Always",
        "Never": "constrained:Never",
        "AsHyperparameter": "constrained:AsHyperparameter",
        "PostHoc": "post_hoc:PostHoc",
    },
)
