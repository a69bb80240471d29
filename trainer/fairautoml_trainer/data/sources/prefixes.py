"""A prefix or folder that gains files, which are listed at once and fetched one by one."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from botocore.exceptions import ClientError

from fairautoml_api.errors import JobError
from fairautoml_api.spec import S3Spec
from fairautoml_api.status import Reason

from . import s3
from .parts import Part, changing, data_paths, keep


class Listed(NamedTuple):
    modified: float
    below: str
    """Its path under the prefix; empty if the URI names the file itself."""
    stamp: str
    """Changes when it is written again."""


class Prefix:
    def __init__(self, uri: str, store: S3Spec, base: Path) -> None:
        self.uri, self._store, self._path = uri.rstrip("/"), store, None if uri.startswith("s3://") else base / uri
        self._bucket, _, self._key = self.uri.removeprefix("s3://").partition("/")
        self._may_be_a_file = bool(self._key) and not uri.endswith("/")

    @cached_property
    def files(self) -> list[Listed]:
        """The oldest first."""
        found = {each.below: each for each in (self._list_folder(self._path) if self._path else self._list_bucket())}
        return list(found.values()) if "" in found else sorted(found[each] for each in data_paths(self.uri, found))

    def uri_of(self, file: Listed) -> str:
        return f"{self.uri}/{file.below}".removesuffix("/")

    def fetch(self, file: Listed, scratch: Path) -> Part:
        if not self._path:
            key = f"{self._key}/{file.below}".strip("/")
            with s3.explained(self.uri_of(file), self._store):
                return s3.get(self._client, self._bucket, key, file.below, scratch, IfMatch=file.stamp)
        try:
            with (path := self._path / file.below).open("rb") as stream:
                part = keep(stream, self.uri_of(file), file.below, scratch)
            if _local(path, file.below) == file:
                return part
        except PermissionError:
            raise JobError(Reason.ACCESS_DENIED, f"{path} may not be read; change its permissions.") from None
        except FileNotFoundError:
            pass
        raise changing(self.uri_of(file))

    @cached_property
    def _client(self) -> Any:
        return s3.client_for(self._store)

    def _list_bucket(self) -> list[Listed]:
        with s3.explained(self.uri, self._store):
            with suppress(ClientError):
                if self._may_be_a_file and (head := self._client.head_object(Bucket=self._bucket, Key=self._key)):
                    return [Listed(head["LastModified"].timestamp(), "", head["ETag"])]
            prefix = self._key and f"{self._key}/"
            pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=prefix)
            items = (item for page in pages for item in page.get("Contents", []) if item["Size"])
            return [
                Listed(each["LastModified"].timestamp(), each["Key"][len(prefix) :], each["ETag"]) for each in items
            ]

    def _list_folder(self, top: Path) -> list[Listed]:
        if not top.exists():
            advice = "correct data.uri: a path is relative to the manifest"
            raise JobError(Reason.DATA_NOT_FOUND, f"There is no file or folder {top}; {advice}.")
        if top.is_file():
            return [_local(top, "")]
        paths = (Path(folder, name) for folder, _, names in os.walk(top, followlinks=True) for name in names)
        return [_local(path, path.relative_to(top).as_posix()) for path in paths if path.is_file()]


def _local(path: Path, below: str) -> Listed:
    stat = path.stat()
    return Listed(stat.st_mtime, below, f"{stat.st_size} {stat.st_mtime_ns}")
