"""One MLflow run for each search: its inputs, its trials and its evidence."""

import hashlib
import itertools
import json
import math
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

import mlflow
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, RunTag, ViewType
from mlflow.exceptions import MlflowException

from fairautoml_api.errors import JobError
from fairautoml_api.pod_link import IMAGE_VARIABLE
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.status import Reason

from ..audit.card import page
from ..audit.card.schema import Card
from ..audit.evidence import Evidence
from ..audit.result import Result
from ..data.identity import are_mostly_the_same
from ..data.layout import DataObject
from ..data.sets import DataFacts
from ..search.history import History
from ..search.records import records_of
from . import tags
from .key import pin_key
from .server import FAILURES, Server, tolerating

_EVIDENCE, _INPUTS = "evidence.json", "inputs.json"
_EXPERIMENTS_PER_QUERY = _DATASETS_PER_CALL = 100
_LONGEST_DATASET_NAME, _LONGEST_RUN_NAME = 500, 250
_ONLY_TO_RESUME = {"from_searcher", "training_aims", "score", "multipliers", "has_model"}
_SEARCH_AGAIN = "set a new rerunToken to search again"


class Runs:
    def __init__(self, job: FairAutoMLJob, server: Server) -> None:
        self.client, self.server, self._job = server.client, server, job

    def with_key(self, key: str) -> list[Any]:
        """Earliest first."""
        return self._search(f"tags.`{tags.KEY}` = '{key}'")

    def finished_with(self, key: str, model_identity: str | None) -> str | None:
        """Finds the run whose result the key has, if it has no version."""
        finished = (run.info.run_id for run in self.with_key(key) if tags.HAS_EVIDENCE in run.data.tags)
        return self.registered_in(key, model_identity) or next(finished, None)

    def pinned_keys(self) -> list[str]:
        """Those of the runs whose results these settings of this resource have had, latest first."""
        runs = self._search(f"tags.`{tags.PINNED}.{pin_key(self._job)}` = 'true'", ViewType.ALL)
        return [run.data.tags[tags.KEY] for run in reversed(runs)]

    def pin(self, run_id: str) -> None:
        self.mark(run_id, f"{tags.PINNED}.{pin_key(self._job)}", "true")

    def registered_in(self, key: str, model_identity: str | None) -> str | None:
        """The key's run that once had a version in this very model."""
        runs = self._search(f"tags.`{tags.KEY}` = '{key}'", ViewType.ALL) if model_identity else []
        return next((run.info.run_id for run in runs if run.data.tags.get(tags.REGISTERED) == model_identity), None)

    def mark(self, run_id: str, name: str, value: str) -> None:
        run = self.client.get_run(run_id)
        if run.data.tags.get(name) != value and run.info.lifecycle_stage == "active":
            self.client.set_tag(run_id, name, value)

    def close_abandoned(self) -> None:
        """A resource runs one trainer at a time, so an open run of its own was killed before it could be closed."""
        own = self._job.metadata
        resource = f"tags.`{tags.NAMESPACE}` = '{own.namespace}' and tags.`{tags.RESOURCE}` = '{own.name}'"
        for run in self._search(f"{resource} and attributes.status = 'RUNNING'"):
            self.client.set_terminated(run.info.run_id, "FINISHED" if tags.HAS_EVIDENCE in run.data.tags else "KILLED")

    def _search(self, query: str, view: int = ViewType.ACTIVE_ONLY) -> list[Any]:
        experiment = self.client.get_experiment_by_name(self._job.model_name)
        if experiment is None:
            return []
        return self.client.search_runs([experiment.experiment_id], query, view, order_by=["start_time ASC"])

    @contextmanager
    def started(self, identity: dict[str, str], parts: list[DataObject]) -> Iterator[str]:
        """Opens a run for a while. Its inputs are stored first, which shows that artifacts can be written."""
        spec, client = self._job.spec, self.client
        name = self._job.metadata.name[:_LONGEST_RUN_NAME]
        run = client.create_run(self.server.experiment_id(self._job.model_name), tags=identity, run_name=name).info
        run_id = run.run_id
        try:
            settings = spec.search.model_dump(by_alias=True, exclude_none=True, exclude={"parallelism", "ray"})
            mlflow.log_params({"task": spec.task, "margin": spec.fairness.margin, **settings}, run_id=run_id)
            objects = list(map(dict, parts))
            self._log_inputs(run, {"formatVersion": 1, "spec": spec.for_the_record(), "objects": objects})
            for start in range(0, len(parts), _DATASETS_PER_CALL):
                self._log_datasets(run_id, list(map(_dataset, parts[start : start + _DATASETS_PER_CALL])))
            yield run_id
            self.server.patiently(lambda: client.set_terminated(run_id))
        except BaseException as error:
            with suppress(*FAILURES):  # the next attempt closes it then
                client.set_terminated(run_id, "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
            raise

    def _log_datasets(self, run_id: str, datasets: list[DatasetInput]) -> None:
        with tolerating("BAD_REQUEST"):  # of two runs that add one dataset at once, MLflow fails the second
            self.client.log_inputs(run_id, datasets)
            return
        self.client.log_inputs(run_id, datasets)

    def _log_inputs(self, run: Any, inputs: dict[str, Any]) -> None:
        store, cause = urlparse(run.artifact_uri).scheme or "file", None
        try:
            self.client.log_dict(run.run_id, inputs, _INPUTS)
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
            cause = None if self.server.serves(run.run_id, _INPUTS) else "which would vanish with the pod"
        if cause:
            raise JobError(
                Reason.REGISTRY_UNUSABLE,
                f"The experiment's artifacts go to a {store}: store, {cause}. Or start MLflow with"
                " --artifacts-destination, and set a new registry.modelName, as an experiment keeps its location.",
            )

    def fetched(self, uri: str) -> AbstractContextManager[Path | None]:
        return self.server.fetched(uri, self._job.model_name)

    def log_trials(self, run_id: str, history: History, began: float) -> None:
        names, fair_loss, metrics, described = self._job.spec.fairness.constraint_names(), math.inf, [], []
        for step, (trial, record) in enumerate(zip(history.trials, records_of(history), strict=True)):
            fair_loss, values = min(fair_loss, trial.fair_loss), dict(zip(names, record.values, strict=False))
            figures = {"fair_loss": fair_loss, "trial.loss": trial.loss, "trial.seconds": trial.cost}
            figures["trial.mitigated"] = float(trial.mitigated)
            figures |= {f"trial.constraint.{name}": value for name, value in values.items()}
            at = int(1000 * (began + trial.ended_at))
            metrics += [Metric(name, value, at, step) for name, value in figures.items() if math.isfinite(value)]
            described.append(record.model_dump(by_alias=True, exclude=_ONLY_TO_RESUME) | {"constraints": values})
        self.client.log_batch(run_id, metrics)
        self.client.log_dict(run_id, {"formatVersion": 1, "trials": described}, "trials.json")

    def log_verdict(self, run_id: str, evidence: Evidence) -> None:
        if audit := evidence.audit:
            figures = {f"audit.constraint.{result.name}": result.value for result in audit.constraints}
            at = int(1000 * time.time())
            metrics = [Metric(name, value, at, 0) for name, value in (figures | {"audit.loss": audit.loss}).items()]
            self.client.log_batch(run_id, metrics, tags=[RunTag(tags.VERDICT, audit.verdict)])

    def log_result(self, result: Result) -> None:
        self.log_card(result.card)
        self.client.log_dict(run_id := result.card.lineage.run_id, result.evidence.to_json_dict(), _EVIDENCE)
        self.client.set_tag(run_id, tags.HAS_EVIDENCE, "true")

    def log_card(self, card: Card) -> None:
        for name, text in page.files(card).items():
            self.client.log_text(card.lineage.run_id, text, name)

    def result(self, run_id: str) -> Result:
        """Reads what a finished run stored. `mlflow gc` removes a deleted run, and leaves its version."""
        with tolerating("RESOURCE_DOES_NOT_EXIST"):
            self.client.get_run(run_id)
            evidence = Evidence.model_validate_json(self._artifact(run_id, _EVIDENCE))
            card = Card.model_validate_json(self._artifact(run_id, page.DATA))
            return Result(evidence, card, incumbents=card.holders)
        message = "A version has these inputs, but its run, with its evidence and card, was removed from MLflow"
        raise JobError(Reason.REGISTRY_UNUSABLE, f"{message}; {_SEARCH_AGAIN}.")

    def card_link(self, run_id: str) -> str:
        return self.server.artifact_link(run_id, page.PAGE)

    def _artifact(self, run_id: str, name: str) -> bytes:
        with self.fetched(f"{self.client.get_run(run_id).info.artifact_uri}/{name}") as path:
            if path:
                return path.read_bytes()
        raise JobError(Reason.REGISTRY_UNUSABLE, f"The MLflow run {run_id} has lost its {name}; {_SEARCH_AGAIN}.")

    def verdicts_on(self, facts: DataFacts) -> list[str]:
        """Lists the verdicts on this table, or on mostly these audit rows: under any model name, and in deleted runs
        and experiments too."""
        ids = [experiment.experiment_id for experiment in mlflow.search_experiments(ViewType.ALL)]
        found: dict[str, dict[str, str]] = {}
        same_table = f"tags.`{tags.FINGERPRINT}` = '{facts.fingerprint}'"
        same_target = f"tags.`{tags.AUDIT_SKETCH}` LIKE '{tags.sketch_prefix(self._job)}%'"
        for start, query in itertools.product(range(0, len(ids), _EXPERIMENTS_PER_QUERY), (same_table, same_target)):
            runs = mlflow.search_runs(ids[start:][:_EXPERIMENTS_PER_QUERY], query, ViewType.ALL, output_format="list")
            found |= {run.info.run_id: run.data.tags for run in runs if tags.VERDICT in run.data.tags}
        return [
            own[tags.VERDICT]
            for own in found.values()
            if own.get(tags.FINGERPRINT) == facts.fingerprint
            or are_mostly_the_same(own[tags.AUDIT_SKETCH].partition(":")[2], facts.audit_sketch)
        ]


def _dataset(part: DataObject) -> DatasetInput:
    kind, source = "s3" if part.uri.startswith("s3://") else "local", json.dumps({"uri": part.uri})
    profile = json.dumps({"sha256": part.sha256, "version": part.version, "size": part.size})
    # MLflow knows a dataset by its name and digest, and would keep the first version of equal bytes.
    digest = hashlib.sha256(profile.encode()).hexdigest()[:32]
    dataset = Dataset(part.uri[-_LONGEST_DATASET_NAME:], digest, kind, source, profile=profile)
    return DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])
