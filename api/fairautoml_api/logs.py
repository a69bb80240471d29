"""Logs as text or JSON, for the operator and the trainer, with secrets taken out of whatever a library says."""

import logging
import os
import re
from typing import Any, Literal

from pythonjsonlogger.json import JsonFormatter

LogFormat = Literal["text", "json"]
_HIDDEN = "***"
_SECRET_VARIABLE = re.compile(r"(_KEY|_KEY_ID|SECRET|TOKEN|PASSWORD)$")
# Hiding a password such as "minio" wherever it occurs would garble the message, and so give it away.
_SHORTEST_SECRET = 8
# Up to the last @, as a password may hold a slash or an @ of its own. S3 keys may hold an @, and never a password.
_USER_AND_PASSWORD = re.compile(r"(?<!s3)://(?!/)\S*@")
_QUERY = re.compile(r"(/[^\s/?]*\?)[^\s\"'=]*=[^\s\"']*")
_AUTHORIZATION = re.compile(r"\b(Bearer|Authorization\W+Basic) [\w.+/=~-]{8,}")


def without_secrets(text: str) -> str:
    for name, value in os.environ.items():
        if _SECRET_VARIABLE.search(name) and len(value.strip()) >= _SHORTEST_SECRET:
            text = text.replace(value.strip(), _HIDDEN)
    text = _QUERY.sub(rf"\1{_HIDDEN}", _USER_AND_PASSWORD.sub("://", text))
    return _AUTHORIZATION.sub(rf"\1 {_HIDDEN}", text)


def without_query(uri: str) -> str:
    """A query may hold a token or a signature."""
    return uri.partition("?")[0]


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_secrets(super().format(record))


class _Json(JsonFormatter):
    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        # Libraries attach whole objects to a record, and those may hold anything.
        kept = "timestamp", "level", "logger", "message", "exc_info", "kind", "namespace", "resource", "reason"
        return {name: without_secrets(str(log_data[name])) for name in kept if name in log_data}


def configure_logs(log_format: LogFormat, text_pattern: str) -> None:
    handler = logging.StreamHandler()
    names = {"levelname": "level", "name": "logger"}
    as_json = _Json("%(levelname)s %(name)s %(message)s", rename_fields=names, timestamp=True)
    handler.setFormatter(as_json if log_format == "json" else _Text(text_pattern))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("fairautoml_operator", "fairautoml_trainer"):
        logging.getLogger(package).setLevel(logging.INFO)
