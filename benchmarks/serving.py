"""`make bench-speed`, second part: what predicting 200,000 Adult rows costs, on one thread, in CPU seconds."""

import tempfile
from functools import partial
from pathlib import Path

import mlflow
import pandas as pd
from threadpoolctl import threadpool_limits

from fairautoml_api.manifest import read_manifest
from fairautoml_trainer.library import fit
from fairautoml_trainer.registry.packaging import save_pyfunc
from fairautoml_trainer.serving import storage
from fairautoml_trainer.serving.predictors import Rows
from fairautoml_trainer.serving.schema import encode

from .timing import least_seconds

EXAMPLE = Path(__file__).parents[1] / "examples/adult.yaml"
ROWS = 200_000


def main() -> None:
    spec = read_manifest(EXAMPLE).spec
    table = pd.read_parquet(EXAMPLE.parent / spec.data.uri)
    model = fit(table, spec.to_json_dict() | {"search": {"maxTrials": 1}}).model
    assert model
    with tempfile.TemporaryDirectory() as folder:
        save_pyfunc(model, Path(folder, "model"))
        pyfunc = mlflow.pyfunc.load_model(f"{folder}/model")
        rows = table[model.columns].sample(ROWS, replace=True, random_state=0)
        boosters = [part.booster for part in storage.parts(model) if hasattr(part, "booster")]
        matrix, one = encode(model.features, rows), rows.head(1)
        with threadpool_limits(1):
            bare = least_seconds(lambda: model.predictor.score(Rows(matrix), len(model.labels)))
            trees = sum(booster.num_boosted_rounds() for booster in boosters)
            print(f"The {len(boosters)} boosters, of {trees} trees in all, on encoded rows: {bare:.2f} s")
            for name, predict, repeats in (("own", pyfunc.get_raw_model().predict, 3), ("pyfunc", pyfunc.predict, 1)):
                many, single = least_seconds(partial(predict, rows), repeats), least_seconds(partial(predict, one), 200)
                print(
                    f"Its {name} predict: {many:.2f} s, {many / bare:.2f} times; one row takes {1000 * single:.1f} ms"
                )
            refused = rows[(model.predict(rows.head(100)) != spec.data.positive_label).argmax() :].head(1)
            reasons = least_seconds(partial(pyfunc.get_raw_model().predict, refused, {"reasons": 4}), 200)
            print(f"Four reasons for one row: {1000 * reasons:.1f} ms")


if __name__ == "__main__":
    main()
