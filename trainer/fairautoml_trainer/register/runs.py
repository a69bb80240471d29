"""One MLflow run for each search: its inputs, its trials and its evidence."""

import hashlib
import itertools
import json
import math
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

import mlflow
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, ViewType
from mlflow.exceptions import MlflowException

from fairautoml_api.errors import JobError
from fairautoml_api.pod_link import IMAGE_VARIABLE
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.status import Reason

from ..audit.evidence import Evidence
from ..card import page
from ..card.schema import Card
from ..data.identity import are_mostly_the_same
from ..data.sources.parts import Part
from ..search.history import Trial
from . import tags
from .key import pin_key
from .server import FAILURES, Server, tolerating

_EVIDENCE, _INPUTS = "evidence.json", "inputs.json"
_EXPERIMENTS_PER_QUERY = _DATASETS_PER_CALL = 100
_LONGEST_DATASET_NAME, _LONGEST_RUN_NAME = 500, 250
_SEARCH_AGAIN = "set a new rerunToken to search again"


class Runs:
    def __init__(self, client: mlflow.MlflowClient, job: FairAutoMLJob, server: Server) -> None:
        self._client, self._job, self._server = client, job, server

    def with_key(self, key: str) -> list[Any]:
        """Earliest first."""
        return self._search(f"tags.`{tags.KEY}` = '{key}'")

    def earliest_with_evidence(self, key: str) -> str | None:
        return next((run.info.run_id for run in self.with_key(key) if tags.HAS_EVIDENCE in run.data.tags), None)

    def pinned_key(self) -> str | None:
        """The key of the run whose result these settings of this resource have had, if any."""
        runs = self._search(f"tags.`{tags.PINNED}.{pin_key(self._job)}` = 'true'", ViewType.ALL)
        return runs[-1].data.tags[tags.KEY] if runs else None

    def pin(self, run_id: str) -> None:
        self.mark(run_id, f"{tags.PINNED}.{pin_key(self._job)}", "true")

    def registered_in(self, key: str, model_identity: str | None) -> str | None:
        """The key's run that once had a version in this very model."""
        runs = self._search(f"tags.`{tags.KEY}` = '{key}'", ViewType.ALL) if model_identity else []
        return next((run.info.run_id for run in runs if run.data.tags.get(tags.REGISTERED) == model_identity), None)

    def mark(self, run_id: str, name: str, value: str) -> None:
        run = self._client.get_run(run_id)
        if run.data.tags.get(name) != value and run.info.lifecycle_stage == "active":
            self._client.set_tag(run_id, name, value)

    def search_tags(self, run_id: str) -> dict[str, str]:
        return {k: v for k, v in self._client.get_run(run_id).data.tags.items() if k in tags.OF_THE_SEARCH}

    def check_kept(self, version: Any) -> None:
        """`mlflow gc` removes a deleted run, and leaves its version."""
        with tolerating("RESOURCE_DOES_NOT_EXIST"):
            self._client.get_run(version.run_id)
            return
        message = f"Version {version.version} has these inputs, but its run, with its evidence and card, was removed"
        raise JobError(Reason.REGISTRY_UNUSABLE, f"{message} from MLflow; {_SEARCH_AGAIN}.")

    def close_abandoned(self) -> None:
        """A resource runs one trainer at a time, so an open run of its own was killed before it could be closed."""
        own = self._job.metadata
        resource = f"tags.`{tags.NAMESPACE}` = '{own.namespace}' and tags.`{tags.RESOURCE}` = '{own.name}'"
        for run in self._search(f"{resource} and attributes.status = 'RUNNING'"):
            self._client.set_terminated(run.info.run_id, "FINISHED" if tags.HAS_EVIDENCE in run.data.tags else "KILLED")

    def _search(self, query: str, view: int = ViewType.ACTIVE_ONLY) -> list[Any]:
        experiment = self._client.get_experiment_by_name(self._job.model_name)
        if experiment is None:
            return []
        return self._client.search_runs([experiment.experiment_id], query, view, order_by=["start_time ASC"])

    @contextmanager
    def started(self, identity: dict[str, str], parts: list[Part]) -> Iterator[str]:
        """An open run. Its inputs are stored first, which shows that artifacts can be written."""
        spec, client = self._job.spec, self._client
        name = self._job.metadata.name[:_LONGEST_RUN_NAME]
        run = client.create_run(self._experiment_id(), tags=identity, run_name=name).info
        run_id = run.run_id
        try:
            settings = {
                name: value for name, value in spec.search.to_json_dict().items() if name not in ("parallelism", "ray")
            }
            mlflow.log_params({"task": spec.task, "margin": spec.fairness.margin, **settings}, run_id=run_id)
            objects = [{"uri": p.uri, "size": p.size, "sha256": p.sha256, "version": p.version} for p in parts]
            self._log_inputs(run, {"formatVersion": 1, "spec": spec.for_the_record(), "objects": objects})
            for start in range(0, len(parts), _DATASETS_PER_CALL):
                client.log_inputs(run_id, list(map(_dataset, parts[start : start + _DATASETS_PER_CALL])))
            yield run_id
        except BaseException as error:
            with suppress(*FAILURES):  # the next attempt closes it then
                client.set_terminated(run_id, "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
            raise

    def _log_inputs(self, run: Any, inputs: dict[str, Any]) -> None:
        store, cause = urlparse(run.artifact_uri).scheme or "file", None
        try:
            self._client.log_dict(run.run_id, inputs, _INPUTS)
        except ImportError as error:
            cause = f"which needs the Python package {error.name!r} in the trainer"
        except (OSError, MlflowException) as error:
            if "registered artifact repository" in str(error):
                cause = "for which the trainer has no MLflow plugin"
            elif store == "file":
                cause = "which the trainer cannot write to"
            else:
                raise
        if not cause and store == "file" and IMAGE_VARIABLE in os.environ:
            cause = None if self._server.serves(run.run_id, _INPUTS) else "which would vanish with the pod"
        if cause:
            raise JobError(
                Reason.REGISTRY_UNUSABLE,
                f"The experiment's artifacts go to a {store}: store, {cause}. Or start MLflow with"
                " --artifacts-destination, and set a new registry.modelName, as an experiment keeps its location.",
            )

    def fetch(self, uri: str, folder: Path, known_run_id: str) -> Path | None:
        """None if those artifacts are gone. MLflow reports that as it does an outage, which must not pass for it: so
        after a failure this fetches a file that is known to exist, and raises if that fails too."""
        for _ in range(2):
            try:
                return Path(mlflow.artifacts.download_artifacts(uri, dst_path=str(folder)))
            except (*FAILURES, OSError):
                self._artifact(known_run_id, _INPUTS)
        return None

    def log_trials(self, run_id: str, trials: list[Trial], began: float) -> None:
        constraint_names, fair_loss, metrics = self._job.spec.fairness.constraint_names(), math.inf, []
        for step, trial in enumerate(trials):
            fair_loss = min(fair_loss, trial.fair_loss)
            figures = {"fair_loss": fair_loss, "trial.loss": trial.loss}
            figures |= {"trial.seconds": trial.cost, "trial.mitigated": float(trial.mitigated)}
            figures |= {f"trial.constraint.{name}": value for name, value in _values(trial, constraint_names).items()}
            at = int(1000 * (began + trial.ended_at))
            metrics += [Metric(name, value, at, step) for name, value in figures.items() if math.isfinite(value)]
        self._client.log_batch(run_id, metrics)
        described = [describe_trial(trial, constraint_names) for trial in trials]
        self._client.log_dict(run_id, {"formatVersion": 1, "trials": described}, "trials.json")

    def log_evidence(self, run_id: str, evidence: Evidence) -> None:
        if audit := evidence.audit:
            self._client.set_tag(run_id, tags.VERDICT, audit.verdict)  # first, so that no audit goes uncounted
            figures = {f"audit.constraint.{result.name}": result.value for result in audit.constraints}
            mlflow.log_metrics(figures | {"audit.loss": audit.loss}, run_id=run_id)
        self._client.log_dict(run_id, evidence.to_json_dict(), _EVIDENCE)
        self._client.set_tag(run_id, tags.HAS_EVIDENCE, "true")

    def evidence(self, run_id: str) -> Evidence:
        return Evidence.model_validate_json(self._artifact(run_id, _EVIDENCE))

    def log_card(self, run_id: str, card: Card) -> None:
        """Until the gate has decided there is no page, only the figures for it."""
        files = page.files(card) if card.decision else {page.DATA: card.model_dump_json(by_alias=True)}
        for name, text in files.items():
            self._client.log_text(run_id, text, name)

    def card(self, run_id: str) -> Card:
        return Card.model_validate_json(self._artifact(run_id, page.DATA))

    def card_link(self, run_id: str) -> str:
        """Within the MLflow UI, under whatever address the reader has for it."""
        return f"#/experiments/{self._client.get_run(run_id).info.experiment_id}/runs/{run_id}/artifacts/{page.PAGE}"

    def _artifact(self, run_id: str, name: str) -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                return Path(self._client.download_artifacts(run_id, name, scratch)).read_bytes()
            except (*FAILURES, OSError):  # MLflow reports a missing file as it does an outage
                if name in (each.path for each in self._client.list_artifacts(run_id)):
                    raise
        raise JobError(Reason.REGISTRY_UNUSABLE, f"The MLflow run {run_id} has lost its {name}; {_SEARCH_AGAIN}.")

    def verdicts_on(self, fingerprint: str, audit_sketch: str) -> list[str]:
        """Of every audit of this table, or of mostly these audit rows: under any model name, and in deleted runs and
        experiments too."""
        everything, (target, _, sketch) = ViewType.ALL, audit_sketch.partition(":")
        ids = [experiment.experiment_id for experiment in mlflow.search_experiments(everything)]
        found: dict[str, dict[str, str]] = {}
        queries = f"tags.`{tags.FINGERPRINT}` = '{fingerprint}'", f"tags.`{tags.AUDIT_SKETCH}` LIKE '{target}:%'"
        for start, query in itertools.product(range(0, len(ids), _EXPERIMENTS_PER_QUERY), queries):
            runs = mlflow.search_runs(
                ids[start : start + _EXPERIMENTS_PER_QUERY], query, everything, output_format="list"
            )
            found |= {run.info.run_id: run.data.tags for run in runs if tags.VERDICT in run.data.tags}
        return [
            own[tags.VERDICT]
            for own in found.values()
            if own.get(tags.FINGERPRINT) == fingerprint
            or are_mostly_the_same(own[tags.AUDIT_SKETCH].partition(":")[2], sketch)
        ]

    def _experiment_id(self) -> str:
        name = self._job.model_name
        if self._client.get_experiment_by_name(name) is None:
            with tolerating("RESOURCE_ALREADY_EXISTS"):
                return self._client.create_experiment(name, self._server.artifact_root)
        experiment = self._client.get_experiment_by_name(name)
        if experiment.lifecycle_stage != "active":
            advice = "set another registry.modelName, or restore it and run again (in a cluster, with a new rerunToken)"
            raise JobError(Reason.INVALID_SPEC, f"The MLflow experiment {name!r} was deleted; {advice}.")
        return experiment.experiment_id


def _dataset(part: Part) -> DatasetInput:
    kind, source = "s3" if part.uri.startswith("s3://") else "local", json.dumps({"uri": part.uri})
    profile = json.dumps({"sha256": part.sha256, "version": part.version, "size": part.size})
    # MLflow knows a dataset by its name and digest, and would keep the first version of equal bytes.
    digest = hashlib.sha256(profile.encode()).hexdigest()[:32]
    dataset = Dataset(part.uri[-_LONGEST_DATASET_NAME:], digest, kind, source, profile=profile)
    return DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])


def describe_trial(trial: Trial, constraint_names: list[str]) -> dict[str, Any]:
    return {
        "learner": trial.proposal.learner,
        "config": trial.proposal.config,
        "rounds": trial.rounds,
        "sampleRows": trial.proposal.rows,
        "mitigated": trial.mitigated,
        "mitigation": trial.proposal.mitigation,
        "seconds": round(trial.cost, 4),
        "endedAt": round(trial.ended_at, 4),
        "state": "Done" if trial.score else "Failed" if trial.failure else "Stopped",
        "failure": trial.failure,
        "loss": trial.score.loss if trial.score else None,
        "constraints": _values(trial, constraint_names),
        "useful": trial.useful,
        "fair": trial.fair,
    }


def _values(trial: Trial, constraint_names: list[str]) -> dict[str, float]:
    return dict(zip(constraint_names, trial.score.fairness.values, strict=True)) if trial.score else {}
