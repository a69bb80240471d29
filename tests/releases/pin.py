"""Stores what the checked-out commit writes, for later releases to open: python tests/releases/pin.py FOLDER"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT), str(ROOT / "tests"), str(ROOT / "tests/support")]

import conftest  # noqa: E402, F401  (for its environment, which reaches no cloud account or cluster)
import mlflow  # noqa: E402
import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402

from fairautoml_api.status import Outcome  # noqa: E402
from tables import loans  # noqa: E402
from testbed.clusters import api_server  # noqa: E402
from testbed.manifests import PARITY, manifest, schedule  # noqa: E402
from testbed.operators import Team, install_chart, running_operator  # noqa: E402
from testbed.servers import BIN, eventually, mlflow_server  # noqa: E402

LOOSE = [PARITY | {"maxDifference": 0.2}]
JOBS = {
    "boosted": {"constraints": LOOSE, "governance": {"owner": "risk"}},
    "by-person": {"constraints": LOOSE, "data": {"idColumn": "person"}, "search": {"learners": ["LightGBM"]}},
    "linear": {"constraints": LOOSE, "search": {"learners": ["Linear"]}},
    "randomised": {"constraints": LOOSE, "search": {"strategy": "Always", "mitigation": "ExponentiatedGradient"}},
    "by-group": {
        "constraints": LOOSE,
        "fairness": {"attributesAtPrediction": "Allow"},
        "search": {"strategy": "Always", "mitigation": "GroupThresholds", "learners": ["RandomForest"]},
    },
    "several-classes": {"task": "MulticlassClassification", "constraints": LOOSE},
    "regression": {
        "task": "Regression",
        "constraints": [{"attributes": ["sex"], "metric": "BoundedGroupLoss", "maxLoss": 9e7}],
    },
}
ENDLESS = {"maxTrials": None, "start": "LowCost", "mitigation": "Lagrangian"}


def table():
    random, frame = np.random.default_rng(1), loans(3000)
    return frame.assign(
        person=np.arange(3000),
        opened=pd.Timestamp("2020-01-01") + pd.to_timedelta(frame.age * 9, "D"),
        zip=np.where(frame.income + random.normal(size=3000) > 0, "02134", "10001"),
        owner=np.where(frame.income + random.normal(size=3000) > 0, "t", "f"),
        children=frame.children.astype("Int64").mask(random.random(3000) < 0.1),
    )


def start(name, folder, **changes):
    (folder / f"{name}.json").write_text(json.dumps(manifest(name, **changes), indent=1))
    # Under a bare name and an unknown user, so that MLflow's tags say nothing of this machine.
    code = "import sys; from fairautoml_trainer.__main__ import main; sys.argv[0] = 'fairautoml'; sys.exit(main())"
    command = [BIN / "python", "-c", code, "run", "--json", f"{name}.json"]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, env=os.environ | {"LOGNAME": "trainer"})


def pin_registry(folder, scratch):
    (jobs := folder / "jobs").mkdir()
    table().to_csv(jobs / "loans.csv", index=False, sep=";", decimal=",", date_format="%d/%m/%Y")
    rows, outcomes, answers = pd.read_csv(jobs / "loans.csv", sep=";", nrows=60), {}, {}
    with mlflow_server(scratch) as url:
        os.environ["MLFLOW_TRACKING_URI"] = url
        for name, changes in JOBS.items():
            outcomes[name] = Outcome.model_validate_json(start(name, jobs, **changes).communicate()[0])
            assert outcomes[name].reason == "Registered", outcomes[name]
            model = mlflow.pyfunc.load_model(f"models:/default.{name}/1")
            scores = np.asarray(model.predict(rows, {"score": True}))
            answers[name] = {"decisions": model.predict(rows).tolist(), "scores": scores.tolist()}
            mlflow.MlflowClient().set_registered_model_alias(f"default.{name}", "champion", "1")
        trainer = start("interrupted", jobs, constraints=LOOSE, search=ENDLESS)
        query = {"filter_string": "tags.`fairautoml.checkpoint` LIKE '%'", "search_all_experiments": True}
        eventually(lambda: mlflow.search_runs(**query, output_format="list"))
        trainer.send_signal(signal.SIGTERM)
        trainer.wait()
    (folder / "answers.json").write_text(json.dumps(answers))
    with tarfile.open(folder / "registry.tar.xz", "w:xz") as archive:
        for name in ("mlflow.db", "artifacts"):
            archive.add(scratch / name, name, filter=lambda entry: entry.replace(uname="", gname="", deep=False))
    return outcomes["boosted"]


def pin_resources(folder, scratch, outcome):
    with api_server(scratch) as cluster:
        install_chart(cluster)
        team = Team(cluster, "team")
        with running_operator(cluster, scratch):
            team.apply(schedule(schedule="* * * * *", job=JOBS["boosted"]))
            (job,) = eventually(team.jobs, seconds=90)
            team.complete(job, outcome)
            eventually(lambda: "lastRun" in team.resource("fairschedule/nightly")["status"])
            stored = [team.resource("fairschedule/nightly"), team.resource("fairjob")["items"][0]]
    (folder / "resources.json").write_text(json.dumps(stored, indent=1))


def pin_manifests(folder):
    """The examples, and the parts of specs that the docs show."""
    (manifests := folder / "manifests").mkdir()
    for path in (ROOT / "examples").rglob("*.yaml"):
        shutil.copy(path, manifests / "-".join(path.relative_to(ROOT / "examples").parts))
    for page in (ROOT / "docs").glob("*.md"):
        for number, text in enumerate(re.findall(r"(?s)```yaml\n(.*?)```", page.read_text()), 1):
            (manifests / f"{page.stem}-{number}.part").write_text(text)


if __name__ == "__main__":
    (target := Path(sys.argv[1]).resolve()).mkdir()
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        pin_manifests(target)
        pin_resources(target, Path(second), pin_registry(target, Path(first)))
