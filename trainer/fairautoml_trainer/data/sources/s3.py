"""Fetches an object, or all the objects under a prefix."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

import boto3
import botocore.session
from botocore import exceptions
from botocore.config import Config

from fairautoml_api.errors import JobError
from fairautoml_api.pod_link import DATA_SECRET_PREFIX, REGISTRY_SECRET_PREFIX
from fairautoml_api.spec import S3Spec
from fairautoml_api.status import Reason

from ...capacity import check_limit
from ...certificates import CA_ADVICE
from .parts import Part, changing, data_among, keep

_CLIENT = Config(connect_timeout=10, read_timeout=60, retries={"mode": "standard", "total_max_attempts": 4})
# A writer that is between two objects leaves a mixture that looks still.
_QUIET_SECONDS = 5
_AT_A_TIME = 8
_CREDENTIALS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (in a cluster, in the Secret that data.s3.secretName names)"


def download(uri: str, spec: S3Spec, scratch: Path) -> list[Part]:
    bucket, _, key = uri.removeprefix("s3://").partition("/")
    try:
        client = _client(spec)
        parts = _fetch_object(client, bucket, key, scratch) or _fetch_prefix(client, bucket, key, scratch)
    except exceptions.ClientError as error:
        raise _refusal(error, uri, bucket) from None
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
        raise JobError(Reason.ACCESS_DENIED, f"There are no credentials for {uri}; set {_CREDENTIALS}.") from None
    except exceptions.SSLError:
        message = f"The certificate of {spec.endpoint or 'AWS'} is not trusted; {CA_ADVICE}."
        raise JobError(Reason.STORAGE_UNAVAILABLE, message) from None
    except exceptions.BotoCoreError as error:
        message = f"Cannot read {uri} from {spec.endpoint or 'AWS'} ({type(error).__name__}); check data.s3.endpoint."
        raise JobError(Reason.STORAGE_UNAVAILABLE, message) from None
    if not parts:
        raise JobError(Reason.DATA_NOT_FOUND, f"There is no object at or under {uri}; upload it, or correct data.uri.")
    return parts


def _client(spec: S3Spec) -> Any:
    names = "aws_access_key_id", "aws_secret_access_key", "aws_session_token"
    own_keys = {name: os.environ.get(DATA_SECRET_PREFIX + name.upper()) for name in names}
    core = botocore.session.get_session()
    if f"{REGISTRY_SECRET_PREFIX}AWS_ACCESS_KEY_ID" in os.environ:  # they would win over the pod's own identity
        core.get_component("credential_provider").remove("env")
    try:
        return boto3.Session(**own_keys, botocore_session=core).client(
            "s3", endpoint_url=spec.endpoint, region_name=spec.region, config=_CLIENT
        )
    except ValueError:
        message = (
            "spec.data.s3.endpoint: its host must be an IP address, or a name of letters, digits, hyphens and dots."
        )
        raise JobError(Reason.INVALID_SPEC, message) from None


def _fetch_object(client: Any, bucket: str, key: str, scratch: Path) -> list[Part]:
    if not key or key.endswith("/"):
        return []
    try:
        return [_get(client, bucket, key, "", scratch)]
    except client.exceptions.NoSuchKey:
        return []


def _fetch_prefix(client: Any, bucket: str, key: str, scratch: Path) -> list[Part]:
    prefix = key if not key or key.endswith("/") else key + "/"  # adult must not match adult-old
    etags, quiet_at = _listing(client, bucket, prefix)

    def get(name: str) -> Part:
        return _get(client, bucket, name, name.removeprefix(prefix), scratch, IfMatch=etags[name])

    with ThreadPoolExecutor(_AT_A_TIME) as threads:
        parts = list(threads.map(get, etags))
    time.sleep(max(quiet_at - time.monotonic(), 0))
    if _listing(client, bucket, prefix)[0] != etags:
        raise changing(f"s3://{bucket}/{key}")
    return parts


def _listing(client: Any, bucket: str, prefix: str) -> tuple[dict[str, str], float]:
    """Each object's ETag, and when by `time.monotonic` the newest will have been still for long enough."""
    pages = list(client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix))
    items = {item["Key"].removeprefix(prefix): item for page in pages for item in page.get("Contents", [])}
    sizes = {below: item["Size"] for below, item in items.items()}
    listed = [items[below] for below in data_among(f"s3://{bucket}/{prefix}", sizes)]
    stores_time = parsedate_to_datetime(pages[-1]["ResponseMetadata"]["HTTPHeaders"]["date"])
    age = min(((stores_time - item["LastModified"]).total_seconds() for item in listed), default=_QUIET_SECONDS)
    return {item["Key"]: item["ETag"] for item in listed}, time.monotonic() + _QUIET_SECONDS - max(age, 0)


def _get(client: Any, bucket: str, key: str, below: str, scratch: Path, **conditions: str) -> Part:
    reply = client.get_object(Bucket=bucket, Key=key, **conditions)
    check_limit("bytes, unpacked", reply.get("ContentLength", 0), uri := f"s3://{bucket}/{key}")
    return keep(reply["Body"], uri, below, scratch, reply.get("VersionId"))


def _refusal(error: exceptions.ClientError, uri: str, bucket: str) -> JobError:
    code, status = error.response["Error"].get("Code"), error.response["ResponseMetadata"]["HTTPStatusCode"]
    if code in ("NoSuchBucket", "InvalidBucketName"):
        return JobError(Reason.DATA_NOT_FOUND, f"There is no bucket {bucket!r}; correct data.uri or data.s3.endpoint.")
    if status in (401, 403) or code in ("ExpiredToken", "InvalidToken"):
        advice = f"check {_CREDENTIALS}, and that they may list and read it"
        return JobError(Reason.ACCESS_DENIED, f"The store refused access to {uri} ({code}); {advice}.")
    if code in ("PreconditionFailed", "NoSuchKey"):
        return changing(uri)
    advice = "check data.s3.endpoint and data.s3.region"
    return JobError(Reason.STORAGE_UNAVAILABLE, f"The store answered {code} for {uri}; {advice}.")
