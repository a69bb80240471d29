"""Reading from S3 under real policies, writers and refusals."""

import json
import threading
from pathlib import Path

import boto3
import pytest

from fairautoml_api.errors import JobError
from fairautoml_trainer.data import sources
from proxies import proxy_for
from tables import job, loans
from testbed.servers import s3_client

pytestmark = pytest.mark.faults
PART = loans(100).to_parquet()


def rows_at(key, endpoint):
    spec = job(data={"uri": f"s3://tables/{key}", "s3": {"endpoint": endpoint}}).spec
    return len(sources.read_table(spec, Path()).frame)


def test_a_prefix_without_its_slash_is_read_under_a_policy_for_that_prefix_alone(s3_endpoint, monkeypatch):
    for key in ("team/loans/0.parquet", "team/other/0.parquet"):
        s3_client(s3_endpoint).put_object(Bucket="tables", Key=key, Body=PART)
    only = {"StringLike": {"s3:prefix": ["team/loans/*"]}}
    statements = [
        {"Effect": "Allow", "Action": ["s3:GetObject"], "Resource": ["arn:aws:s3:::tables/team/loans/*"]},
        {"Effect": "Allow", "Action": ["s3:ListBucket"], "Resource": ["arn:aws:s3:::tables"], "Condition": only},
    ]
    keys = boto3.client("sts", "us-east-1", endpoint_url=s3_endpoint).assume_role(
        RoleArn="arn:minio:iam:::role/dummy",
        RoleSessionName="trainer",
        Policy=json.dumps({"Version": "2012-10-17", "Statement": statements}),
    )["Credentials"]
    for variable, key in (
        ("ACCESS_KEY_ID", "AccessKeyId"),
        ("SECRET_ACCESS_KEY", "SecretAccessKey"),
        ("SESSION_TOKEN", "SessionToken"),
    ):
        monkeypatch.setenv(f"FAIRAUTOML_DATA_AWS_{variable}", keys[key])
    assert rows_at("team/loans", s3_endpoint) == 100
    with pytest.raises(JobError, match="AccessDenied"):
        rows_at("team/other", s3_endpoint)


@pytest.mark.parametrize(
    ("status", "code", "said", "reason", "advice"),
    [
        (403, "InvalidObjectState", "Not valid for the storage class", "StorageUnavailable", "restore it"),
        (403, "AccessDenied", "Not authorized to perform: kms:Decrypt", "AccessDenied", "may decrypt"),
        (400, "KMS.DisabledException", "The key is disabled", "AccessDenied", "is enabled"),
        (503, "SlowDown", "Reduce your request rate", "StorageUnavailable", "throttling"),
    ],
)
def test_the_stores_own_cause_is_kept(s3_endpoint, status, code, said, reason, advice):
    """MinIO has no Glacier, KMS or throttling here, so the proxy gives these replies."""
    with proxy_for(s3_endpoint) as link:
        for _ in range(4):
            link.once(
                "GET /tables/loans.csv",
                lambda: (status, f"<Error><Code>{code}</Code><Message>{said}</Message></Error>".encode()),
            )
        with pytest.raises(JobError, match=f"{code}: {said}.*{advice}") as raised:
            rows_at("loans.csv", link.url)
    assert raised.value.reason == reason


def test_a_prefix_that_spark_is_writing_is_waited_for(s3_endpoint, monkeypatch):
    s3, staged = s3_client(s3_endpoint), "staged/_temporary/0/task_1/part-1.parquet"
    for key in ("staged/part-0.parquet", staged):
        s3.put_object(Bucket="tables", Key=key, Body=PART)
    with monkeypatch.context() as impatient:
        impatient.setattr(sources, "_WAIT_FOR_A_WRITER_SECONDS", 0)
        with pytest.raises(JobError, match="still being written") as raised:
            rows_at("staged/", s3_endpoint)
    assert raised.value.reason == "DataChanging"

    def commit():
        s3.put_object(Bucket="tables", Key="staged/part-1.parquet", Body=loans(50, seed=1).to_parquet())
        s3.delete_object(Bucket="tables", Key=staged)

    threading.Timer(7, commit).start()  # later than a prefix that merely looks still is read
    assert rows_at("staged/", s3_endpoint) == 150
