"""KServe's inference logs, as its logger stores them in a bucket: JSON events, one or a list in each file, that carry a
request's or a response's body in base64. The two share an Id."""

import base64
import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from fairautoml_api.errors import JobError, invalid_data
from fairautoml_api.spec.csv import CsvSpec
from fairautoml_api.spec.release import TrafficSpec
from fairautoml_api.status import Reason

from ..data.sources.prefixes import Listed, Prefix
from ..serving.grammar import casefold
from ..wording import listing
from .columns import Columns

ID, DECISION = "(id)", "(decision)"
_RESPONSE_WITHIN_SECONDS = 600
_AT_A_TIME = 8
_MALFORMED = ValueError, TypeError, LookupError, AttributeError
Table = dict[str, list[Any]]


def is_log(file: Listed) -> bool:
    return file.below.endswith(".json")


@dataclass
class _Events:
    """One file's bodies, by their Id."""

    requests: dict[str, str] = field(default_factory=dict)
    responses: dict[str, str] = field(default_factory=dict)


@dataclass
class Exchanges:
    columns: Columns | None
    rows: dict[Listed, int]
    """Of each file that is done with. A request's rows count under its own file."""
    waiting: list[Listed]
    faults: list[JobError]


class Logs:
    def __init__(self, prefix: Prefix, traffic: TrafficSpec, scratch: Path) -> None:
        self._prefix, self._traffic, self._scratch = prefix, traffic, scratch
        self._files = list(filter(is_log, prefix.files))
        self._by_name, self._read = {file.below: file for file in self._files}, dict[Listed, _Events | JobError]()

    def exchanges(self, files: list[Listed], names: list[str], now: float) -> Exchanges:
        """Pairs these files' requests with their responses. One that gets none was refused, and decided nothing."""
        since = files[0].modified - _RESPONSE_WITHIN_SECONDS
        self._read = {file: events for file, events in self._read.items() if file.modified >= since}
        found, responses, rows = Exchanges(None, {}, [], []), self._responses_to(files), list[dict[str, Any]]()
        for file in files:
            if isinstance(events := self._read[file], JobError):
                found.faults.append(events)
            elif events.requests.keys() - responses.keys() and now - file.modified < _RESPONSE_WITHIN_SECONDS:
                found.waiting.append(file)
            else:
                own = [
                    row for key, body in events.requests.items() for row in self._rows(key, body, responses.get(key))
                ]
                found.rows[file] = len(own)
                rows += own
        if rows:
            present = [name for name in map(casefold, (ID, DECISION, *names)) if any(name in row for row in rows)]
            arrays = {name: pa.array([_text(row.get(name)) for row in rows], pa.string()) for name in present}
            found.columns = Columns(
                arrays, CsvSpec(nullValues=self._traffic.csv.null_values), self._prefix.uri, {}, is_log=True
            )
        return found

    def _responses_to(self, files: list[Listed]) -> dict[str, str]:
        """They are in these files, in one that is named for the request, or in a batch that was written near it."""
        loaded = self._load(files)
        missing = {key for events in loaded for key in events.requests}
        responses = {key: body for events in loaded for key, body in events.responses.items()}
        named = (self._by_name.get(file.below.removesuffix("request.json") + "response.json") for file in files)
        first = bisect_left(self._files, files[0].modified - _RESPONSE_WITHIN_SECONDS, key=lambda each: each.modified)
        last = bisect_right(self._files, files[-1].modified + _RESPONSE_WITHIN_SECONDS, key=lambda each: each.modified)
        for others in (list(filter(None, named)), self._files[first:last]):
            if missing - responses.keys():
                responses |= {key: body for events in self._load(others) for key, body in events.responses.items()}
        return responses

    def _load(self, files: list[Listed]) -> list[_Events]:
        with ThreadPoolExecutor(_AT_A_TIME) as threads:
            new = [file for file in files if file not in self._read]
            self._read |= zip(new, threads.map(self._events_of, new), strict=True)
        return [events for file in files if isinstance(events := self._read[file], _Events)]

    def _events_of(self, file: Listed) -> _Events | JobError:
        events = _Events()
        try:
            copy = self._prefix.fetch(file, self._scratch).copy
            text = copy.read_bytes()
            copy.unlink()
            for logged in found if isinstance(found := json.loads(text), list) else [found]:
                event = {name.lower(): value for name, value in logged.items()}
                bodies = {"request": events.requests, "response": events.responses}[event["reqtype"].rpartition(".")[2]]
                if event.get("component") != "explainer":
                    bodies[event["id"]] = event["bytes"]
        except JobError as error:
            if error.reason != Reason.DATA_CHANGING:
                raise
            return error
        except _MALFORMED:
            advice = "a table must be CSV or Parquet"
            return invalid_data(f"{self._prefix.uri} has a .json file that is no KServe inference log; {advice}.")
        return events

    def _rows(self, key: str, request: str, response: str | None) -> Iterator[dict[str, Any]]:
        outputs = _table(response, "predictions", "outputs")
        chosen = casefold(self._traffic.decision_column or "decision")
        if len(outputs) > 1 and chosen not in outputs:
            advice = "name one in monitor.traffic.decisionColumn"
            raise JobError(
                Reason.COLUMN_NOT_FOUND, f"KServe's responses have the outputs {listing(outputs)}; {advice}."
            )
        decisions = outputs.get(chosen) or next(iter(outputs.values()), None) or [None]
        inputs = _table(request, "instances", "inputs", "dataframe_records", "dataframe_split")
        inputs = {name: cells for name, cells in inputs.items() if len(cells) == len(decisions)}
        for place, decision in enumerate(decisions):
            row = {name: cells[place] for name, cells in inputs.items()}
            own_id = row.get(casefold(self._traffic.id_column or ID))
            yield row | {ID: (f"{key}/{place}" if place else key) if own_id is None else own_id, DECISION: decision}


def _table(encoded: str | None, *fields: str) -> Table:
    """A body's columns, in the V1 or V2 protocol or MLflow's. Callers may send anything, so this refuses nothing."""
    with suppress(*_MALFORMED, StopIteration):
        body = json.loads(base64.b64decode(encoded or ""))
        content = next(body[name] for name in fields if name in body)
        if isinstance(content, dict) and "columns" in content and "data" in content:
            columns = dict(zip(content["columns"], zip(*content["data"], strict=True), strict=True))
        elif isinstance(content, dict):
            columns = content
        elif isinstance(content[0], dict) and "datatype" in content[0]:
            columns = {tensor["name"]: tensor["data"] for tensor in content}
        elif isinstance(content[0], dict):
            columns = {name: [row.get(name) for row in content] for name in {name for row in content for name in row}}
        else:
            columns = {"": content}
        return {casefold(name): [*own] if isinstance(own, list | tuple) else [own] for name, own in columns.items()}
    return {}


def _text(cell: object) -> str | None:
    cell = cell[0] if isinstance(cell, list) and len(cell) == 1 else cell
    return None if cell is None else str(cell)
