"""Fetches an object, or all the objects under a prefix."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

import boto3
import botocore.session
from botocore import exceptions
from botocore.config import Config

from fairautoml_api.errors import JobError, invalid_spec
from fairautoml_api.pod_link import DATA_SECRET_PREFIX, REGISTRY_SECRET_PREFIX
from fairautoml_api.spec import S3Spec
from fairautoml_api.status import Reason

from ...capacity import check_limit
from ...wording import CA_ADVICE
from .parts import Part, changing, check_written, data_among, keep

_CLIENT = Config(connect_timeout=10, read_timeout=60, retries={"mode": "standard", "total_max_attempts": 4})
# A writer that is between two objects leaves a mixture that looks still.
_QUIET_SECONDS = 5
_AT_A_TIME, _DOWNLOAD_TRIES = 8, 3
_CUT = exceptions.ResponseStreamingError, exceptions.IncompleteReadError, exceptions.ReadTimeoutError
_CREDENTIALS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (in a cluster, in the Secret that data.s3.secretName names)"


def download(uri: str, spec: S3Spec, scratch: Path) -> list[Part]:
    bucket, _, key = uri.removeprefix("s3://").partition("/")
    with explained(uri, spec):
        parts = _fetch(client_for(spec), bucket, key, scratch)
    if not parts:
        raise JobError(Reason.DATA_NOT_FOUND, f"There is no object at or under {uri}; upload it, or correct data.uri.")
    return parts


@contextmanager
def explained(uri: str, spec: S3Spec) -> Iterator[None]:
    try:
        yield
    except exceptions.ClientError as error:
        raise _refusal(error, uri, uri.split("/")[2]) from None
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
        raise JobError(Reason.ACCESS_DENIED, f"There are no credentials for {uri}; set {_CREDENTIALS}.") from None
    except exceptions.SSLError:
        message = f"The certificate of {spec.endpoint or 'AWS'} is not trusted; {CA_ADVICE}."
        raise JobError(Reason.STORAGE_UNAVAILABLE, message) from None
    except _CUT:
        message = f"The download of {uri} was cut short {_DOWNLOAD_TRIES} times; check the network to the store."
        raise JobError(Reason.STORAGE_UNAVAILABLE, message) from None
    except exceptions.BotoCoreError as error:
        message = f"Cannot read {uri} from {spec.endpoint or 'AWS'} ({type(error).__name__}); check data.s3.endpoint."
        raise JobError(Reason.STORAGE_UNAVAILABLE, message) from None


def client_for(spec: S3Spec) -> Any:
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
        raise invalid_spec(message) from None


def _fetch(client: Any, bucket: str, key: str, scratch: Path) -> list[Part]:
    if key and not key.endswith("/"):
        try:
            return [get(client, bucket, key, "", scratch)]
        except exceptions.ClientError as error:
            # A policy on prefix/* denies the bare prefix, where a wider one would say that it is no object.
            code = error.response["Error"].get("Code")
            if code != "NoSuchKey" and not (code == "AccessDenied" and _has_objects(client, bucket, f"{key}/")):
                raise
    return _fetch_prefix(client, bucket, key, scratch)


def _has_objects(client: Any, bucket: str, prefix: str) -> bool:
    with suppress(exceptions.ClientError):
        return "Contents" in client.list_objects_v2(Bucket=bucket, Prefix=prefix, MaxKeys=1)
    return False


def _fetch_prefix(client: Any, bucket: str, key: str, scratch: Path) -> list[Part]:
    prefix = key if not key or key.endswith("/") else key + "/"  # adult must not match adult-old
    etags, quiet_at = _listing(client, bucket, prefix)

    def fetch(name: str) -> Part:
        return get(client, bucket, name, name.removeprefix(prefix), scratch, IfMatch=etags[name])

    with ThreadPoolExecutor(_AT_A_TIME) as threads:
        parts = list(threads.map(fetch, etags))
    time.sleep(max(quiet_at - time.monotonic(), 0))
    if _listing(client, bucket, prefix)[0] != etags:
        raise changing(f"s3://{bucket}/{key}")
    return parts


def _listing(client: Any, bucket: str, prefix: str) -> tuple[dict[str, str], float]:
    """Each object's ETag, and when by `time.monotonic` the newest will have been still for long enough."""
    pages = list(client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix))
    items = {item["Key"].removeprefix(prefix): item for page in pages for item in page.get("Contents", [])}
    sizes = {below: item["Size"] for below, item in items.items()}
    check_written(f"s3://{bucket}/{prefix}", {below: item["LastModified"].timestamp() for below, item in items.items()})
    listed = [items[below] for below in data_among(f"s3://{bucket}/{prefix}", sizes)]
    stores_time = parsedate_to_datetime(pages[-1]["ResponseMetadata"]["HTTPHeaders"]["date"])
    age = min(((stores_time - item["LastModified"]).total_seconds() for item in listed), default=_QUIET_SECONDS)
    return {item["Key"]: item["ETag"] for item in listed}, time.monotonic() + _QUIET_SECONDS - max(age, 0)


def get(
    client: Any, bucket: str, key: str, below: str, scratch: Path, tries: int = _DOWNLOAD_TRIES, **conditions: str
) -> Part:
    reply = client.get_object(Bucket=bucket, Key=key, **conditions)
    check_limit("bytes, unpacked", reply.get("ContentLength", 0), uri := f"s3://{bucket}/{key}")
    try:
        return keep(reply["Body"], uri, below, scratch, reply.get("VersionId"))
    except _CUT:  # boto3's own retries end with the headers
        if tries == 1:
            raise
    return get(client, bucket, key, below, scratch, tries - 1, **conditions)


def _refusal(error: exceptions.ClientError, uri: str, bucket: str) -> JobError:
    code, status = error.response["Error"].get("Code"), error.response["ResponseMetadata"]["HTTPStatusCode"]
    if code in ("NoSuchBucket", "InvalidBucketName"):
        return JobError(Reason.DATA_NOT_FOUND, f"There is no bucket {bucket!r}; correct data.uri or data.s3.endpoint.")
    if code in ("PreconditionFailed", "NoSuchKey"):
        return changing(uri)
    said = " ".join(f"{code}: {error.response['Error'].get('Message') or status}".split())[:400].rstrip(".")
    reason, advice = Reason.STORAGE_UNAVAILABLE, "check data.s3.endpoint and data.s3.region"
    if code == "InvalidObjectState":
        advice = "restore it from its archive, such as Glacier"
    elif "kms" in said.lower():
        reason, advice = (
            Reason.ACCESS_DENIED,
            "check that its KMS key is enabled, and that the trainer may decrypt with it",
        )
    elif status in (401, 403) or code in ("ExpiredToken", "InvalidToken"):
        reason, advice = Reason.ACCESS_DENIED, f"check {_CREDENTIALS}, and that they may list and read it"
    elif status in (429, 503):
        advice = "it is throttling or busy, so try again later"
    return JobError(reason, f"The store refused {uri} ({said}); {advice}.")
