"""Kinds of model. To add one, write a `Learner` in a file of its name, and list it in fairautoml_api/spec/search.py."""

from fairautoml_api.spec import search

from ..extensions import Catalogue

LEARNERS = Catalogue("learners", __name__, search.LEARNERS, shared_file="forests")
