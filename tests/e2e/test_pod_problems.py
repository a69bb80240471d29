"""What keeps a pod from starting or from ending, by name."""

import base64
import json
import re
from pathlib import Path

import pytest

from authorities import private_authority
from tables import loans
from tenants import S3
from testbed.servers import eventually

IMAGE = "localhost/fairautoml:e2e"
RESTRICTED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}


@pytest.fixture(scope="module")
def patched(cluster, tenant):
    """The `pod` settings with which a real webhook applies a JSON patch to the trainer's pod."""
    certificates = private_authority(f"injector.{tenant.namespace}.svc")
    tenant.create("Secret", "certificates", stringData=certificates)
    container = {
        "name": "injector",
        "image": IMAGE,
        "command": ["python", "-c", Path(__file__).with_name("injector.py").read_text()],
        "volumeMounts": [{"name": "tls", "mountPath": "/tls"}],
        "readinessProbe": {"tcpSocket": {"port": 8443}, "periodSeconds": 1},
        "securityContext": RESTRICTED | {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
    }
    volumes = [{"name": "tls", "secret": {"secretName": "certificates"}}]
    tenant.create(
        "Pod", "injector", spec={"containers": [container], "volumes": volumes, "terminationGracePeriodSeconds": 0}
    )
    tenant.kubectl("label", "pod/injector", "app=injector")
    tenant.kubectl("expose", "pod/injector", "--port=443", "--target-port=8443")
    tenant.kubectl("wait", "pod/injector", "--for=condition=Ready")
    webhook = {
        "name": "injector.fairautoml.test",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "objectSelector": {"matchLabels": {"fairautoml.test/inject": "yes"}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
        "clientConfig": {
            "service": {"namespace": tenant.namespace, "name": "injector"},
            "caBundle": base64.b64encode(certificates["ca.crt"].encode()).decode(),
        },
    }
    kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration"}
    configuration = kind | {"metadata": {"name": "fairautoml-e2e"}, "webhooks": [webhook]}
    cluster.kubectl("create", "-f", "-", stdin=configuration)
    labels = {"fairautoml.test/inject": "yes"}
    yield lambda *more, **patch: {"labels": labels, "annotations": {"patch": json.dumps([patch, *more])}}
    cluster.kubectl("delete", "-f", "-", stdin=configuration)


def test_each_obstacle_shows_by_name(tenant, new_tenant, patched):
    obstacles = {
        "no-image": (
            "ImagePullBackOff",
            "localhost/absent",
            {"pod": patched(op="replace", path="/spec/containers/0/image", value="localhost/absent:1")},
        ),
        "no-secret": ("SecretNotFound", '"absent"', {"data": {"s3": S3 | {"secretName": "absent"}}}),
        "no-authority": ("SecretNotFound", '"absent-ca"', {"pod": {"caBundle": {"secretName": "absent-ca"}}}),
        "no-map": ("VolumeNotMounted", '"absent-ca"', {"pod": {"caBundle": {"configMapName": "absent-ca"}}}),
        "no-node": ("Unschedulable", "selector", {"pod": {"nodeSelector": {"pool": "absent"}}}),
        "no-account": ("PodRefused", '"absent"', {"pod": {"serviceAccountName": "absent"}}),
    }
    for name, (_, _, changes) in obstacles.items():
        tenant.apply(name, **changes)
    full = new_tenant("-full")
    full.kubectl("create", "quota", "no-pods", "--hard=pods=0")
    full.kubectl("wait", "quota/no-pods", "--for=jsonpath={.status.used.pods}=0")
    full.apply("no-quota")
    assert "no-pods" in full.once("no-quota", "QuotaExceeded")["message"]
    for name, (reason, words, _) in obstacles.items():
        assert words in tenant.once(name, reason)["message"]
    full.kubectl("delete", "fairjob/no-quota")
    tenant.kubectl("delete", "fairjob", *obstacles)


def test_more_memory_after_oomkilled_retries_the_job(tenant):
    tenant.apply("hungry", pod={"resources": {"limits": {"memory": "64Mi"}}})
    tenant.kubectl("wait", "fairjob/hungry", "--for=condition=Stalled", "--timeout=3m")
    assert tenant.status("hungry")["reason"] == "OOMKilled"
    tenant.apply("hungry", pod={"resources": {"limits": {"memory": "2Gi"}}})
    tenant.assert_one_version("hungry")


def test_a_table_that_will_not_fit_is_refused_with_the_memory_in_which_it_then_runs(tenant, s3):
    s3().put_object(Bucket="census", Key="large.parquet", Body=loans(3_000_000).to_parquet())
    settings = {"data": {"uri": "s3://census/large.parquet"}, "search": {"maxTrials": None, "budget": "20s"}}
    tenant.apply("large", pod={"resources": {"limits": {"memory": "1Gi"}}}, **settings)
    needed = re.search(r"needs about ([\d.]+Gi)", tenant.once("large", "NotEnoughMemory")["message"])[1]
    tenant.apply("large", pod={"resources": {"limits": {"memory": needed}}}, **settings)
    assert tenant.assert_one_version("large")["attempt"]["failures"] == 0


def test_a_trainer_runs_as_any_user_and_its_outcome_survives_a_dozen_sidecars(tenant, patched):
    """The webhook assigns a user without a name, as OpenShift does."""
    sidecar = {"image": IMAGE, "command": ["true"], "securityContext": RESTRICTED}
    changes = [{"op": "add", "path": "/spec/containers/-", "value": sidecar | {"name": f"s{n}"}} for n in range(12)]
    changes += [{"op": "add", "path": "/spec/securityContext/runAsGroup", "value": 0}]
    tenant.apply("crowded", pod=patched(*changes, op="add", path="/spec/securityContext/runAsUser", value=1000680000))
    status = tenant.assert_one_version("crowded")
    assert "runAsUser" not in json.dumps(tenant.get("job", status["attempt"]["jobName"])["spec"]["template"]["spec"])
    assert "The pod's log has the whole message" in status["message"]


def test_a_job_with_a_volume_and_a_private_authority_finishes_beside_an_injected_sidecar(tenant, patched):
    tenant.create("ConfigMap", "table", data={"loans.csv": loans().to_csv(index=False)})
    waits = "import signal, sys; signal.signal(signal.SIGTERM, lambda *_: sys.exit()); signal.pause()"
    sidecar = {"name": "mesh", "image": IMAGE, "command": ["python", "-c", waits], "securityContext": RESTRICTED}
    pod = patched(op="add", path="/spec/containers/0", value=sidecar) | {
        "caBundle": {"secretName": "certificates"},
        "volumes": [{"name": "table", "configMap": {"name": "table"}}],
        "volumeMounts": [{"name": "table", "mountPath": "/table"}],
    }
    tenant.apply("meshed", pod=pod, data={"uri": "/table"})
    tenant.once("meshed", "Training")
    assert [each["name"] for each in tenant.pods("meshed")[0]["spec"]["containers"]] == ["mesh", "trainer"]
    tenant.assert_one_version("meshed")
    eventually(lambda: not tenant.pods("meshed"))
