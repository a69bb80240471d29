"""The chart and the operator on an API server of their own, which these tests are free to break."""

import json
import shutil

import pytest

from relays import relay_to
from testbed.clusters import api_server
from testbed.operators import CHART, Team, install_chart, running_operator
from testbed.servers import eventually

ACCOUNT = "system:serviceaccount:system:fairautoml"
VALUES = "namespaces={served,leaving}", "logFormat=json"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with api_server(tmp_path_factory.mktemp("tenancy")) as cluster:
        cluster.teams = {name: Team(cluster, name) for name in ("served", "leaving", "other")}
        install_chart(cluster, "system", *VALUES)
        yield cluster


def test_with_named_namespaces_nothing_is_granted_or_done_elsewhere_and_losing_one_stops_no_other(cluster, tmp_path):
    assert cluster.get("clusterroles,clusterrolebindings", "-l", "app.kubernetes.io/instance=fairautoml")["items"] == []
    for namespace in ("other", "system"):
        assert cluster.attempt("auth", "can-i", "list", "pods", "-n", namespace, "--as", ACCOUNT).stdout.strip() == "no"
    cluster.kubectl("delete", "rolebinding/fairautoml", "-n", "leaving")
    with running_operator(cluster, tmp_path, resyncSeconds=0.5) as operator:
        for team in cluster.teams.values():
            team.apply()
        eventually(cluster.teams["served"].jobs)
        eventually(lambda: operator.log.read_text().count("Cannot list in leaving") > 3)
        assert operator.get("/readyz").ok
        assert cluster.teams["other"].resource()["status"] == {"observedGeneration": -1}
    lines = [json.loads(line) for line in operator.log.read_text().splitlines()]
    assert any((line.get("namespace"), line.get("reason")) == ("served", "Starting") for line in lines)


def test_the_probe_notices_a_dead_watch_and_a_deletion_that_it_missed_ends_its_series(cluster, tmp_path):
    team = cluster.teams["served"]
    team.apply(name="missed")
    with (
        relay_to(cluster.port) as relay,
        running_operator(
            cluster, tmp_path, server=f"https://127.0.0.1:{relay.port}", resyncSeconds=1, namespaces=["served"]
        ) as operator,
    ):
        eventually(lambda: "missed" in operator.get("/metrics").text)
        assert operator.get("/healthz").ok
        relay.silence_waiting_connections()
        cluster.kubectl("delete", "fairjob/missed", *team.scope)
        eventually(lambda: "missed" not in operator.get("/metrics").text)
        team.apply(name="unseen")
        assert "fairautomljobs" in eventually(
            lambda: (reply := operator.get("/healthz")).status_code == 503 and reply.text
        )


def test_an_upgrade_renews_the_crds_and_an_uninstall_keeps_them_and_their_resources(cluster, tmp_path):
    cluster.teams["served"].apply(name="kept")
    shutil.copytree(CHART, earlier := tmp_path / "chart")
    for crd in earlier.glob("files/crds/*"):
        crd.write_text(crd.read_text().replace(" suspend:", " paused:"))
    install_chart(cluster, "system", *VALUES, verb="upgrade", chart=earlier)
    assert "paused" in cluster.kubectl("get", "crd", "-o", "json")
    install_chart(cluster, "system", *VALUES, verb="upgrade")
    cluster.helm("uninstall", "fairautoml", "-n", "system")
    schemas = [crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] for crd in cluster.get("crd")["items"]]
    assert ["suspend" in schema["properties"]["spec"]["properties"] for schema in schemas] == [True, True, True]
    assert cluster.teams["served"].resource("fairjob/kept")["spec"]
