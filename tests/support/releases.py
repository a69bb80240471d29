"""A registered model in use, with traffic in a folder and a clock that the test sets."""

import json
import os
import time

import numpy as np
import pandas as pd

from fairautoml_api.resource import FairAutoMLRelease, validate
from fairautoml_trainer.registry.permit import Permit
from fairautoml_trainer.release import run_pass
from testbed.manifests import release

DAY = 86400


def served(rows=1000, gap=0.0, first_id=0, seed=None):
    """Men are granted `gap` more often. Half of those who are granted, and a fifth of the others, deserve it."""
    random = np.random.default_rng(first_id if seed is None else seed)
    male = random.random(rows) < 0.55
    is_granted = random.random(rows) < 0.3 + gap * male
    return pd.DataFrame(
        {
            "application": [f"A-{number}" for number in range(first_id, first_id + rows)],
            "sex": np.where(male, "male", "female"),
            "served": np.where(is_granted, "grant", "refuse"),
            "decision": np.where(random.random(rows) < 0.2 + 0.3 * is_granted, "grant", "refuse"),
        }
    )


class InUse:
    def __init__(self, client, name, folder):
        self.client, self.name, self.folder, self.now = client, name, folder, time.time()
        (folder / "served").mkdir()

    def add_version(self, like, **tags):
        model_id = like.source.removeprefix("models:/")
        own = {name: value for name, value in (like.tags | tags).items() if value}
        self.client.create_model_version(
            self.name, like.source, like.run_id, own, None, like.description, model_id=model_id
        )

    def write(self, name, content, folder="served"):
        (path := self.folder / folder / name).parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, pd.DataFrame):
            path.write_text(content if isinstance(content, str) else json.dumps(content))
        elif name.endswith(".csv"):
            content.to_csv(path, index=False)
        else:
            content.to_parquet(path)
        self.now += 1
        os.utime(path, (self.now, self.now))
        return path

    def manifest(self, namespace="default", revision=None, registry=(), **changes):
        registry = {"modelName": self.name, "trackingUri": self.client.tracking_uri} | dict(registry)
        document = release(registry=registry, **changes)
        document["metadata"] |= {
            "namespace": namespace,
            "annotations": {"fairautoml.dev/git-revision": revision} if revision else {},
        }
        return document

    def run(self, after=1, **changes):
        self.now += after
        return run_pass(validate(FairAutoMLRelease, self.manifest(**changes)), self.folder, Permit(), self.now)

    def watch(self, after=1, version=1, monitor=None, **traffic):
        return self.run(after, version=version, monitor=monitor, traffic=traffic)

    def version(self, number=1):
        return self.client.get_model_version(self.name, str(number))

    @property
    def champion(self):
        return int(self.client.get_registered_model(self.name).aliases.get("champion", 0))
