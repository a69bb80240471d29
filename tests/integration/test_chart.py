"""The chart's values, and what `make dist` builds."""

import json
import os
import subprocess

import pytest
from ruamel.yaml import YAML

from testbed.operators import CHART
from testbed.programs import ROOT

DIGEST = "sha256:" + "0" * 64


@pytest.fixture
def render(cluster, tmp_path):
    def render(text):
        (values := tmp_path / "values.yaml").write_text(text)
        rendered = cluster.helm(
            "template", "fairautoml", CHART, "-f", values, "--set=image.repository=r,crds.install=false"
        )
        return list(filter(None, YAML(typ="safe").load_all(rendered)))

    return render


def images_of(documents):
    (deployment,) = (each for each in documents if each["kind"] == "Deployment")
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    return {container["image"], json.loads(container["env"][0]["value"])["image"]}


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        ("tag: 20270101", "r:20270101"),
        ("tag: '1.10'", "r:1.10"),
        (f"digest: '{DIGEST}'", f"r@{DIGEST}"),
        (f"tag: v2, digest: '{DIGEST}'", f"r:v2@{DIGEST}"),
    ],
)
def test_the_image_is_the_one_that_was_written(render, image, expected):
    assert images_of(render(f"image: {{{image}}}")) == {expected}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("mlflow: {trackingUrl: a}", "trackingUrl"),
        ("metric: {}", "metric"),
        ("image: {tag: 1.10}", "tag"),
        ("logFormat: xml", "logFormat"),
    ],
)
def test_a_mistake_in_the_values_is_named(render, text, words):
    with pytest.raises(AssertionError, match=words):
        render(text)


def test_the_network_policies_are_valid_and_select_the_operator_and_each_namespaces_trainers(render, cluster):
    documents = render("{networkPolicy: {enabled: true, metricsFrom: [{podSelector: {}}]}, namespaces: [20270101]}")
    own, trainers = (each for each in documents if each["kind"] == "NetworkPolicy")
    (pod,) = (each["spec"]["template"] for each in documents if each["kind"] == "Deployment")
    for selector in (own["spec"]["podSelector"], trainers["spec"]["ingress"][0]["from"][0]["podSelector"]):
        assert selector["matchLabels"].items() <= pod["metadata"]["labels"].items()
    assert trainers["metadata"].pop("namespace") == "20270101"
    for policy in (own, trainers):
        cluster.kubectl("create", "--dry-run=server", "-f", "-", stdin=policy)


def test_the_notes_name_the_registry(cluster):
    assert "Models go to http://mlflow.test:5000" in cluster.helm("get", "notes", "fairautoml", "-n", "system")


def test_dist_builds_a_wheel_a_chart_and_a_manifest_that_applies(cluster, tmp_path):
    subprocess.run([ROOT / "hack/dist", "host:5000/team/image:7"], env=os.environ | {"DIST": str(tmp_path)}, check=True)
    (chart,), (_,) = tmp_path.glob("*.tgz"), tmp_path.glob("*.whl")
    assert "CustomResourceDefinition" in cluster.helm("template", chart, "--set=image.repository=r")
    assert images_of(filter(None, YAML(typ="safe").load_all(tmp_path / "install.yaml"))) == {"host:5000/team/image:7"}
    cluster.kubectl("create", "namespace", "fairautoml")
    cluster.kubectl("apply", "--dry-run=server", "-f", tmp_path / "install.yaml")
