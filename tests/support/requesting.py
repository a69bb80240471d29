"""Requests through the handler that `mlflow models serve` runs, without the port."""

import json

from mlflow.pyfunc.scoring_server import invocations


def _json(rows, orient, **options):
    return json.loads(rows.to_json(orient=orient, double_precision=15, default_handler=str, **options))


BODIES = {
    "records": lambda rows: {"dataframe_records": _json(rows, "records", date_format="iso")},
    "split": lambda rows: {"dataframe_split": _json(rows, "split", index=False, date_format="iso")},
    "epoch": lambda rows: {"dataframe_records": _json(rows, "records", date_format="epoch")},
    "instances": lambda rows: {"instances": _json(rows, "records", date_format="iso")},
    "inputs": lambda rows: {
        "inputs": {name: list(cells.values()) for name, cells in _json(rows, "columns", date_format="iso").items()}
    },
    "csv": lambda rows: rows.to_csv(index=False),
}


def post(model, body):
    kind, text = ("text/csv", body) if isinstance(body, str) else ("application/json", json.dumps(body))
    return json.loads(invocations(text, kind, model, model.metadata.get_input_schema()).response)["predictions"]


def answer(model, rows, container):
    return post(model, BODIES[container](rows))
