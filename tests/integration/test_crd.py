"""The CRD on a real API server."""

import json

import pytest

from fairautoml_api.crd import RESOURCES, custom_resource_definition
from specs import ACCEPTED, REFUSED
from testbed.programs import ROOT
from testbed.servers import eventually

APPLY = "apply", "--dry-run=server", "-f"


@pytest.mark.parametrize(("words", "document"), REFUSED)
def test_kubectl_refuses_what_the_cli_refuses(cluster, words, document):
    result = cluster.attempt(*APPLY, "-", stdin=document)
    assert result.returncode != 0
    assert words in result.stderr


@pytest.mark.parametrize("document", ACCEPTED)
def test_kubectl_accepts_what_the_cli_accepts_and_stores_no_default(cluster, document):
    assert json.loads(cluster.kubectl(*APPLY, "-", "-o", "json", stdin=document))["spec"] == document["spec"]


@pytest.mark.parametrize("example", sorted((ROOT / "examples").rglob("*.yaml")), ids=lambda path: path.name)
def test_the_examples_apply(cluster, example):
    assert "created" in cluster.kubectl(*APPLY, example)


@pytest.mark.parametrize("resource", RESOURCES, ids=lambda resource: resource.kind)
def test_a_crd_comes_back_as_it_was_sent(cluster, resource):
    sent = json.loads(json.dumps(custom_resource_definition(resource)))
    stored = cluster.get("crd", sent["metadata"]["name"])["spec"]
    del stored["conversion"], stored["names"]["listKind"]  # what the server adds is no drift
    assert stored == sent["spec"]


def test_kubectl_explains_the_fields(cluster):
    explained = eventually(lambda: cluster.attempt("explain", "fairjob.spec.fairness.constraints").stdout)
    assert "The largest gap allowed between any two groups." in explained
    assert "<no description>" not in explained
