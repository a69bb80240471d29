"""The operator's calls, through the official client. Its typed APIs would add 120 MB of models for four verbs."""

import json
import os
from http import HTTPStatus
from typing import Self

from kubernetes.aio import client, config

from fairautoml_api import API_VERSION

from .. import Key, Manifest

_ROOTS = {"jobs": "apis/batch/v1", "pods": "api/v1", "events": "api/v1"}
_METADATA_ONLY = {"Accept": "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}
_MERGE_PATCH = {"Content-Type": "application/merge-patch+json"}
_OVERTAKEN = (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT)
_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.UNPROCESSABLE_ENTITY)
_TIMEOUT_SECONDS = 40.0  # longer than an admission webhook may take


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_refusal(self) -> bool:
        """Whether a person must act. A webhook that is down gives the status of the API server's own faults."""
        return self.status in _REFUSALS or "webhook" in str(self)


class ApiServer:
    def __init__(self, configuration: client.Configuration) -> None:
        self._client = client.ApiClient(configuration)
        self._client.user_agent = "fairautoml-operator"

    @classmethod
    async def connect(cls) -> Self:
        configuration = client.Configuration()
        if path := os.environ.get("KUBECONFIG"):
            await config.load_kube_config(path, client_configuration=configuration, persist_config=False)
        else:
            config.load_incluster_config(configuration)
        return cls(configuration)

    async def close(self) -> None:
        await self._client.close()

    async def get(self, key: Key) -> Manifest | None:
        return await self._call("GET", _path(*key), (HTTPStatus.NOT_FOUND,))

    async def labelled(self, plural: str, namespace: str, selector: str) -> list[Manifest]:
        return (await self._call("GET", _path(plural, namespace), labelSelector=selector) or {})["items"]

    async def metadata(self, plural: str, namespace: str | None, selector: str) -> list[Manifest]:
        """In all namespaces, if none is given."""
        listed = await self._call("GET", _path(plural, namespace), headers=_METADATA_ONLY, labelSelector=selector) or {}
        return [item["metadata"] for item in listed["items"] or []]

    async def create(self, plural: str, body: Manifest) -> None:
        path = _path(plural, body["metadata"]["namespace"])
        # Strict, as a misspelt toleration would otherwise be dropped without a word.
        await self._call("POST", path, (HTTPStatus.CONFLICT,), body, fieldValidation="Strict")

    async def delete(self, plural: str, metadata: Manifest) -> None:
        # A Job's default would orphan its pods. The uid spares whatever has taken the name since.
        options = {"propagationPolicy": "Background", "preconditions": {"uid": metadata["uid"]}}
        await self._call("DELETE", _path(plural, metadata["namespace"], metadata["name"]), _OVERTAKEN, options)

    async def annotate(self, plural: str, metadata: Manifest, annotations: dict[str, str]) -> None:
        patch = {"metadata": {"uid": metadata["uid"], "annotations": annotations}}
        await self._call(
            "PATCH", _path(plural, metadata["namespace"], metadata["name"]), _OVERTAKEN, patch, _MERGE_PATCH
        )

    async def replace_status(self, key: Key, resource: Manifest, status: Manifest) -> Manifest | None:
        """None if the resource has changed since it was read."""
        return await self._call("PUT", f"{_path(*key)}/status", _OVERTAKEN, resource | {"status": status})

    async def _call(
        self,
        method: str,
        path: str,
        tolerated: tuple[int, ...] = (),
        body: Manifest | None = None,
        headers: dict[str, str] | None = None,
        **query: str,
    ) -> Manifest | None:
        request = await self._client.param_serialize(
            method, path, None, list(query.items()), dict(headers or {}), body, auth_settings=["BearerToken"]
        )
        response = await self._client.call_api(*request, _request_timeout=_TIMEOUT_SECONDS)
        text = (await response.read()).decode()
        if response.status in tolerated:
            return None
        if response.status < HTTPStatus.MULTIPLE_CHOICES:
            return json.loads(text)
        raise ApiError(response.status, json.loads(text).get("message", "") if text.startswith("{") else text)


def _path(plural: str, namespace: str | None, name: str | None = None) -> str:
    return "/" + "/".join(
        filter(None, [_ROOTS.get(plural, f"apis/{API_VERSION}"), namespace and f"namespaces/{namespace}", plural, name])
    )
