"""The trainer against a real MLflow and MinIO, while they, the network or the trainer itself fail."""

import hashlib
import json
import os
import signal
import ssl
import subprocess
import threading
import zipfile
from pathlib import Path

import mlflow
import pytest

from authorities import private_authority
from fairautoml_trainer.cli import main
from proxies import CUT_REPLY, LOSE_REPLY, REFUSE, proxy_for
from tables import loans
from testbed.manifests import PARITY
from testbed.servers import BIN, s3_client

pytestmark = pytest.mark.faults
QUICK = {"constraints": [PARITY | {"maxDifference": 0.6}], "search": {"maxTrials": 1}}
# The paper's search never ends early, so it is still going at the first checkpoint.
LONG = QUICK | {"search": {"maxTrials": None, "budget": "9s", "start": "LowCost", "mitigation": "Lagrangian"}}
LOG_MODEL = "mlflow/logged-models"
CHECKPOINTED, CREATE_VERSION, SET_ALIAS = "fairautoml.checkpoint", "model-versions/create", "registered-models/alias"


@pytest.fixture
def mlflow_link(tracking_uri):
    with proxy_for(tracking_uri) as proxy:
        proxy.spec = {"registry": {"trackingUri": proxy.url}}
        yield proxy


@pytest.fixture
def s3_link(s3_endpoint):
    with proxy_for(s3_endpoint) as proxy:
        yield proxy


@pytest.fixture
def records(registry, write_job, tracking_uri):
    class Records:
        name = write_job.model_name

        def runs(self):
            experiment = registry.get_experiment_by_name(self.name).experiment_id
            return registry.search_runs([experiment], order_by=["start_time ASC"])

        def artifact(self, run, name):
            mlflow.set_tracking_uri(tracking_uri)
            return Path(registry.download_artifacts(run.info.run_id, name))

        def trials(self, run):
            return json.loads(self.artifact(run, "trials.json").read_bytes())["trials"]

        def assert_one_version(self, ending, statuses=("FINISHED",)):
            code, status = ending
            assert (code, status["reason"]) == (0, "Registered"), status
            (version,) = registry.search_model_versions(f"name = '{self.name}'")
            assert (
                registry.get_model_version_by_alias(self.name, "candidate").run_id == version.run_id == status["runId"]
            )
            assert [run.info.status for run in self.runs()] == list(statuses)
            assert not any(CHECKPOINTED in run.data.tags for run in self.runs())

    return Records()


def trainer(manifest, *options):
    return subprocess.Popen([BIN / "fairautoml", "run", "--json", manifest, *options], stdout=subprocess.PIPE)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_trainer_stopped_mid_search_is_followed_by_one_with_the_budget_that_is_left(
    write_job, run, mlflow_link, records, stop
):
    with trainer(write_job(**LONG, **mlflow_link.spec)) as first:
        mlflow_link.once(CHECKPOINTED, lambda: threading.Timer(1, first.send_signal, [stop]).start())
        output = first.communicate()[0]
    (stopped,) = records.runs()
    pointer = json.loads(stopped.data.tags[CHECKPOINTED])
    with zipfile.ZipFile(records.artifact(stopped, f"checkpoints/{pointer['file']}")) as archive:
        assert {Path(name).suffix for name in archive.namelist()} == {"", ".json", ".model"}
        kept = json.loads(archive.read("checkpoint.json"))["trials"]
    if stop == signal.SIGTERM:
        assert (json.loads(output)["reason"], stopped.info.status) == ("Interrupted", "KILLED")
        assert sum(json.loads(output)["trials"].values()) - len(kept) <= 2

    code, status = run(**LONG)
    records.assert_one_version((code, status), ["KILLED", "FINISHED"])
    trials = records.trials(records.runs()[1])
    assert [trial["config"] for trial in trials[: len(kept)]] == [trial["config"] for trial in kept]
    assert len(trials) - len(kept) == sum(status["trials"].values()) > 0
    assert sum(status["spend"].values()) <= trials[-1]["endedAt"] - pointer["seconds"] + 0.01


@pytest.mark.parametrize(
    ("moment", "statuses"),
    [(LOG_MODEL, ["KILLED", "FINISHED"]), (SET_ALIAS, ["FINISHED"])],
    ids=["audit", "alias"],
)
def test_a_trainer_killed_after_its_search_is_followed_by_one_that_does_not_search(
    write_job, run, mlflow_link, records, monkeypatch, moment, statuses
):
    monkeypatch.setenv("FAIRAUTOML_REQUEST", "one-request")
    with trainer(write_job(**QUICK, **mlflow_link.spec)) as first:
        mlflow_link.once(moment, lambda: first.kill() or (first.wait() and REFUSE))
        assert first.wait() == -signal.SIGKILL
    code, status = run(**QUICK)
    records.assert_one_version((code, status), statuses)
    assert (sum(status["trials"].values()), sum(status["wholeSearch"]["trials"].values())) == (0, 1)


def test_a_revert_brings_its_version_back_from_a_trainer_that_was_killed_as_it_moved_the_alias(
    write_job, run, mlflow_link, registry
):
    run(**QUICK)
    with trainer(write_job(**QUICK, **mlflow_link.spec, rerunToken=2)) as edited:
        mlflow_link.once(SET_ALIAS, lambda: None)
        mlflow_link.once("registered-models/set-tag", lambda: edited.kill() or (edited.wait() and REFUSE))
        assert edited.wait() == -signal.SIGKILL
    assert registry.get_model_version_by_alias(write_job.model_name, "candidate").version == "2"
    assert run(**QUICK)[1]["model"]["aliasVersion"] == "1"


def test_a_damaged_checkpoint_costs_only_the_search(run, mlflow_link, records, tracking_folder):
    mlflow_link.once(LOG_MODEL, lambda: os.kill(os.getpid(), signal.SIGTERM) or REFUSE)
    assert run(**QUICK, **mlflow_link.spec)[1]["reason"] == "Interrupted"
    (archive,) = tracking_folder.rglob(f"{records.runs()[0].info.run_id}/artifacts/checkpoints/*")
    archive.write_bytes(archive.read_bytes()[:100])
    records.assert_one_version(run(**QUICK), ["KILLED", "FINISHED"])


def test_a_search_in_which_no_trial_ended_is_not_resumed(run, records, tmp_path):
    loans(40_000).to_parquet(tmp_path / "loans.parquet")
    slow = {"maxTrials": None, "budget": "1s", "strategy": "Always", "mitigation": "ExponentiatedGradient"}
    assert run(search=slow, data={"uri": "loans.parquet"})[1]["reason"] == "NoTrialFinished"
    assert CHECKPOINTED not in records.runs()[0].data.tags


def test_mlflow_down_at_the_start_is_worth_retrying(run, mlflow_link, records):
    mlflow_link.go_down(600)
    code, status = run(**QUICK, **mlflow_link.spec)
    assert (code, status["reason"]) == (1, "RegistryUnavailable")
    mlflow_link.go_down(0)
    records.assert_one_version(run(**QUICK, **mlflow_link.spec))


def test_mlflow_down_from_the_middle_of_the_search_until_after_its_end(run, mlflow_link, records):
    mlflow_link.once(CHECKPOINTED, lambda: mlflow_link.go_down(6))
    records.assert_one_version(run(**LONG, **mlflow_link.spec))
    assert mlflow_link.refused


@pytest.mark.parametrize("moment", [LOG_MODEL, "evidence.json", CREATE_VERSION, SET_ALIAS])
def test_mlflow_down_at_registration(run, mlflow_link, records, moment):
    mlflow_link.once(moment, lambda: mlflow_link.go_down(2))
    records.assert_one_version(run(**QUICK, **mlflow_link.spec))
    assert mlflow_link.refused


def test_a_registration_whose_reply_is_lost(run, mlflow_link, records):
    mlflow_link.once(CREATE_VERSION, lambda: LOSE_REPLY)
    records.assert_one_version(run(**QUICK, **mlflow_link.spec))
    assert mlflow_link.has_fired


def test_an_outage_does_not_pass_for_a_holder_that_will_not_load(run, mlflow_link):
    run(**QUICK)
    mlflow_link.once("model-versions/get-download-uri", lambda: mlflow_link.go_down(2))
    (holder,) = run(**QUICK, **mlflow_link.spec, rerunToken=2)[1]["holders"]
    assert (holder.get("notComparable"), holder["passes"], mlflow_link.has_fired) == (None, True, True)


def test_s3_down_at_the_start_is_worth_retrying_and_a_cut_download_is_tried_again(run, s3_link, records):
    source = QUICK | {"data": {"uri": "s3://tables/loans.csv", "s3": {"endpoint": s3_link.url}}}
    s3_link.go_down(600)
    endings = [run(**source)]
    s3_link.go_down(0)
    for _ in range(5):
        s3_link.once("GET /tables/loans.csv", lambda: CUT_REPLY)
    endings.append(run(**source))
    assert [(code, status["reason"]) for code, status in endings] == [(1, "StorageUnavailable")] * 2
    assert ("cut short" in endings[1][1]["message"], s3_link.has_fired) == (True, False)
    records.assert_one_version(run(**source))
    assert s3_link.has_fired


def test_s3_down_at_registration_where_it_holds_the_artifacts(run, registry, s3_link, records, monkeypatch):
    monkeypatch.setenv("MLFLOW_S3_ENDPOINT_URL", s3_link.url)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    registry.create_experiment(records.name, "s3://tables/artifacts")
    s3_link.once("MLmodel", lambda: s3_link.go_down(2))
    records.assert_one_version(run(**QUICK))
    assert s3_link.refused


def test_two_trainers_that_register_one_key_at_once_leave_one_version(write_job, mlflow_link, records):
    both = threading.Barrier(2, timeout=100)
    for _ in range(2):
        mlflow_link.once("runs/create", lambda: both.wait() and None)
    for _ in range(2):
        mlflow_link.once(CREATE_VERSION, lambda: both.wait() and None)
    manifest = json.loads(
        write_job(**QUICK, registry={"trackingUri": mlflow_link.url, "modelName": records.name}).read_text()
    )
    trainers = []
    for name in ("first", "second"):
        (path := write_job().with_name(name)).write_text(json.dumps(manifest | {"metadata": {"name": name}}))
        trainers.append(trainer(path))
    statuses = sorted((json.loads(each.communicate()[0]) for each in trainers), key=lambda status: status["reason"])
    records.assert_one_version((0, statuses[0]), ["FINISHED"] * 2)
    assert (statuses[1]["reason"], statuses[1]["model"], both.broken) == ("Unchanged", statuses[0]["model"], False)


@pytest.mark.parametrize("changed", [[0], [0, 1]], ids=["one-already-read", "all"])
def test_a_table_that_changes_while_it_is_read_is_read_again(run, s3_link, s3_endpoint, records, card_of, changed):
    s3, prefix = s3_client(s3_endpoint), f"changing-{len(changed)}"

    def upload(seed, parts):
        for part in parts:
            s3.put_object(Bucket="tables", Key=f"{prefix}/{part}", Body=loans(2000, 10 * seed + part).to_parquet())

    upload(1, [0, 1])
    s3_link.once(f"GET /tables/{prefix}/1", lambda: upload(2, changed))
    ending = run(**QUICK, data={"uri": f"s3://tables/{prefix}/", "s3": {"endpoint": s3_link.url}})
    records.assert_one_version(ending)
    stored = [s3.get_object(Bucket="tables", Key=f"{prefix}/{part}")["Body"].read() for part in (0, 1)]
    read = [each["sha256"] for each in card_of(ending[1])[0]["lineage"]["objects"]]
    assert read == [hashlib.sha256(body).hexdigest() for body in stored]


def test_a_table_that_never_stands_still_is_refused_by_name(run, s3_link, s3_endpoint):
    s3 = s3_client(s3_endpoint)

    def upload():
        s3.put_object(Bucket="tables", Key="restless/part", Body=os.urandom(8))

    upload()
    for _ in range(3):
        s3_link.once("GET /tables/restless/part", upload)
    code, status = run(data={"uri": "s3://tables/restless/", "s3": {"endpoint": s3_link.url}})
    assert (code, status["reason"]) == (1, "DataChanging")


def test_a_private_authority_is_trusted_for_s3_and_mlflow_once_it_is_given(
    write_job, run, tracking_uri, s3_endpoint, tmp_path, capfd
):
    for name, text in private_authority().items():
        (tmp_path / name).write_text(text)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "tls.crt", tmp_path / "tls.key")
    with proxy_for(tracking_uri, tls) as registry, proxy_for(s3_endpoint, tls) as store:
        data = {"uri": "s3://tables/loans.csv", "s3": {"endpoint": store.url}}
        for private in ({"data": data}, {"registry": {"trackingUri": registry.url}}):
            assert "pod.caBundle" in run(**private)[1]["message"]
        manifest = write_job(**QUICK, data=data, registry={"trackingUri": registry.url})
        assert main(["run", str(manifest), f"--ca-file={tmp_path / 'tls.key'}"]) == 2
        assert main(["run", str(manifest), f"--ca-file={tmp_path / 'ca.crt'}"]) == 0, capfd.readouterr().err


def test_the_datas_keys_are_kept_apart_from_the_registrys(run, s3_endpoint, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "for-another-bucket")
    monkeypatch.setenv("FAIRAUTOML_DATA_AWS_ACCESS_KEY_ID", "dummy-user")
    monkeypatch.setenv("FAIRAUTOML_DATA_AWS_SECRET_ACCESS_KEY", "dummy-password")
    data = {"uri": "s3://tables/loans.csv", "s3": {"endpoint": s3_endpoint}, "target": "absent"}
    assert run(data=data)[1]["reason"] == "ColumnNotFound"


def test_the_registrys_keys_never_read_the_data(run, s3_endpoint, monkeypatch):
    monkeypatch.setenv("FAIRAUTOML_REGISTRY_AWS_ACCESS_KEY_ID", "dummy-user")
    assert "no credentials" in run(data={"uri": "s3://tables/loans.csv", "s3": {"endpoint": s3_endpoint}})[1]["message"]


def test_json_logs_are_json_throughout_and_hold_no_secret(write_job, mlflow_link):
    secrets = {"MLFLOW_TRACKING_URI": mlflow_link.url.replace("://", "://user:hunter2@")}
    mlflow_link.once(CREATE_VERSION, lambda: mlflow_link.go_down(1))
    manifest = write_job(**QUICK, registry={"trackingUri": None}, pod={"env": [{"name": "A", "value": "hunter2"}]})
    command = [BIN / "fairautoml", "run", manifest, "--log-format=json"]
    result = subprocess.run(command, env=os.environ | secrets, capture_output=True, text=True)
    lines = [json.loads(line) for line in (result.stdout + result.stderr).splitlines()]
    assert ({line["level"] for line in lines}, lines[-1]["reason"]) == ({"INFO", "WARNING"}, "Registered")
    assert "hunter2" not in result.stderr
    assert "hunter2" not in str(
        mlflow.MlflowClient(mlflow_link.url, mlflow_link.url).get_model_version(write_job.model_name, "1").tags
    )
