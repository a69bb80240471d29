"""The few calls that the operator makes, on the connection details that kopf found."""

import asyncio
from collections.abc import Callable
from http import HTTPStatus

import aiohttp
import kopf

from fairautoml_api import API_VERSION, PLURAL

from . import Manifest

_ROOTS = {PLURAL: f"apis/{API_VERSION}", "jobs": "apis/batch/v1", "pods": "api/v1", "events": "api/v1"}


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Kube:
    def __init__(self, login: Callable[[], kopf.ConnectionInfo]) -> None:
        self._login, self._connection = login, login()
        connector = aiohttp.TCPConnector(ssl=self._connection.as_ssl_context())
        self._session = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(total=30))

    async def close(self) -> None:
        await self._session.close()

    async def get(self, plural: str, namespace: str, name: str) -> Manifest | None:
        return await self._call("GET", plural, namespace, f"/{name}", HTTPStatus.NOT_FOUND)

    async def labelled(self, plural: str, namespace: str, selector: str) -> list[Manifest]:
        return (await self._call("GET", plural, namespace, query={"labelSelector": selector}) or {})["items"]

    async def create(self, plural: str, body: Manifest) -> None:
        await self._call("POST", plural, body["metadata"]["namespace"], "", HTTPStatus.CONFLICT, body)

    async def delete(self, plural: str, namespace: str, name: str) -> None:
        options = {"propagationPolicy": "Background"}  # a Job's default would orphan its pods
        await self._call("DELETE", plural, namespace, f"/{name}", HTTPStatus.NOT_FOUND, options)

    async def replace_status(self, resource: Manifest, status: Manifest) -> Manifest | None:
        """None if the resource has changed since it was read."""
        namespace, name = resource["metadata"]["namespace"], resource["metadata"]["name"]
        body = resource | {"status": status}
        return await self._call("PUT", PLURAL, namespace, f"/{name}/status", HTTPStatus.CONFLICT, body)

    async def _call(
        self,
        method: str,
        plural: str,
        namespace: str,
        rest: str = "",
        tolerated: int | None = None,
        body: Manifest | None = None,
        query: dict[str, str] | None = None,
    ) -> Manifest | None:
        url = f"{self._connection.server.rstrip('/')}/{_ROOTS[plural]}/namespaces/{namespace}/{plural}{rest}"
        headers = self._connection.as_http_headers()
        async with self._session.request(method, url, json=body, params=query, headers=headers) as response:
            if response.status == tolerated:
                return None
            if response.ok:
                return await response.json()
            if response.status == HTTPStatus.UNAUTHORIZED:  # the token has been rotated
                self._connection = await asyncio.to_thread(self._login)
            is_json = response.content_type == "application/json"
            raise ApiError(
                response.status, (await response.json()).get("message") if is_json else await response.text()
            )
