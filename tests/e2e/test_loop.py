"""The whole loop on real pods, with the examples' manifests: release, serve, breach, retrain, release again."""

import json

import numpy as np
import pandas as pd
import requests
from ruamel.yaml import YAML

from tables import month_of
from tenants import SMALL_POD, quick
from testbed.manifests import PARITY, schedule
from testbed.programs import ROOT
from testbed.servers import eventually, prometheus_server

RELEASE, SCHEDULE, SYSTEM = "fairrelease/income", "fairschedule/weekly-income", "fairautoml-e2e-system"


def example(name, tenant):
    text = (ROOT / "examples" / name).read_text().replace("REGISTRY/fairautoml:0.1.0", "localhost/fairautoml:e2e")
    return list(YAML(typ="safe").load_all(text.replace("default.weekly", f"{tenant.namespace}.weekly")))


def test_a_breach_raises_the_alert_and_a_retrained_version_from_git_clears_it(
    cluster, tenant, s3, registry, forward, tmp_path
):
    def put(key, rows):
        s3().put_object(Bucket="census", Key=key, Body=rows.to_parquet())

    def release(version):
        (document,) = example("release-s3.yaml", tenant)
        document["spec"] |= {"version": version, "pod": SMALL_POD}
        document["metadata"]["annotations"] = {"fairautoml.dev/git-revision": f"commit-{version}"}
        tenant.kubectl("apply", "-f", "-", stdin=document)
        tenant.kubectl("wait", RELEASE, "--for=condition=Ready", "--timeout=3m")
        return tenant.status(RELEASE)

    def candidate(version):
        status = tenant.once(SCHEDULE, lambda own: own.get("lastRun", {}).get("jobName") not in runs)
        runs.append(status["lastRun"]["jobName"])
        assert status["lastRun"]["outcome"].get("model", {}).get("aliasVersion") == version, status
        return status["lastRun"]["outcome"]

    def is_firing():
        return ("FairAutoMLBreached", "firing") in [
            (each["labels"]["alertname"], each["state"]) for each in query.alerts()
        ]

    put("months/0.parquet", month_of(0, 10_000).drop(columns="month"))
    job, runs = quick(data={"uri": "s3://census/months/"}, search={"maxTrials": 2}) | {"constraints": [PARITY]}, [None]
    tenant.kubectl("apply", "-f", "-", stdin=schedule("weekly-income", job, schedule="@yearly"))
    tenant.kubectl("annotate", SCHEDULE, "fairautoml.dev/run-now=1")
    name = candidate("1")["model"]["name"]
    status = release(1)
    assert (status["reason"], status["model"]["revision"]) == ("Released", "commit-1")

    for document in example("serving.yaml", tenant):
        tenant.kubectl("apply", "-f", "-", stdin=document)
    tenant.kubectl("rollout", "status", "deployment/income", "--timeout=3m")
    applicants = month_of(1, 4000, shift=1).drop(columns="month")
    body = {
        "dataframe_split": json.loads(
            applicants[["income", "children", "region", "club", "age"]].to_json(orient="split")
        )
    }
    reply = requests.post(
        f"http://{forward(tenant.namespace, 'income', 8080, '/ping')}/invocations", json=body, timeout=60
    )
    tenant.kubectl("delete", "deployment/income", "--wait=false")
    ids = np.arange(len(applicants))
    put("served/1.parquet", pd.DataFrame({"application": ids, "decision": reply.json()["predictions"]}))
    put("people/1.parquet", applicants[["sex"]].assign(application=ids))
    put("months/1.parquet", applicants)

    values = "--set=image.repository=r,crds.install=false,metrics.rules.enabled=true"
    rules = cluster.helm("template", ROOT / "charts/fairautoml", "-n", SYSTEM, values, "-s", "templates/alerts.yaml")
    target = forward(SYSTEM, "fairautoml-metrics", 8080, "/healthz")
    with prometheus_server(tmp_path, target, YAML(typ="safe").load(rules)["spec"]) as query:
        tenant.kubectl("annotate", RELEASE, "fairautoml.dev/run-now=1")
        assert tenant.once(RELEASE, "Breached")["monitor"]["rows"] == 4000
        eventually(is_firing)
        assert candidate("2")["champion"] == "Fails"
        champion = registry().get_model_version_by_alias(name, "champion")
        assert (champion.version, champion.tags["fairautoml.standing"], is_firing()) == ("1", "Breached", True)

        assert release(2)["model"]["version"] == registry().get_model_version_by_alias(name, "champion").version == "2"
        eventually(lambda: not is_firing())
    assert {"Breached", "Retraining"} <= set(tenant.story("income"))
    assert tenant.story("weekly-income").count("JobCreated") == 2
    tenant.kubectl("delete", RELEASE, SCHEDULE)
