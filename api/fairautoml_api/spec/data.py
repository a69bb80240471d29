"""`spec.data`: where the table is, and what its columns mean."""

import re
from typing import Annotated

from pydantic import Field

from ..base import IntOrString, ObjectName, Rule, Seed, SpecModel, Text

Share = Annotated[float, Field(ge=0.01, le=0.8)]


class SplitSpec(SpecModel):
    seed: Seed = 0
    """The only seed that moves rows between the training, validation and audit sets."""
    validation: Share = 0.2
    """The share of rows on which the search compares its trials."""
    audit: Share = 0.2
    """The share of rows that the search never sees, on which the chosen model is judged once."""

    rules = (
        Rule(
            "audit",
            "validation and audit together may take at most 0.9 of the rows",
            "self.?validation.orValue(0.2) + self.?audit.orValue(0.2) <= 0.9",
            lambda split: split.validation + split.audit <= 0.9,
        ),
    )


class S3Spec(SpecModel):
    endpoint: Annotated[str, Field(max_length=2048, pattern=r"^https?://[^@\s]+$")] | None = None
    """The URL of an S3-compatible store such as MinIO, without credentials. Without it, AWS."""
    region: Annotated[str, Field(max_length=63, pattern=r"^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$")] | None = None
    """The bucket's region."""
    secret_name: ObjectName | None = None
    """A Secret in the resource's namespace with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Outside a cluster it is
    ignored, and boto3 finds credentials as usual."""


class DataSpec(SpecModel):
    uri: Annotated[str, Field(min_length=1, max_length=2048)]
    """A CSV or Parquet object, or a prefix of them, as s3://bucket/key; or a path, relative to the manifest."""
    target: Text
    """The column to predict."""
    positive_label: IntOrString | None = None
    """The label that counts as a positive decision. A binary task needs it unless the labels are 0 and 1, or true
    and false. In a multiclass task, constraints apply to this class, or without it to every class."""
    favorable_label: IntOrString | None = None
    """The label that people want to get, where that is not positiveLabel. Ratios of selection rates are taken on
    it."""
    exclude: Annotated[list[Text], Field(max_length=1024)] = []
    """Columns that the model must not read. The constraints' attributes are left out without being listed."""
    id_column: Text | None = None
    """The column that identifies a person. One person's rows stay in one set, and intervals allow for their being
    alike. It is not a feature."""
    split: SplitSpec = SplitSpec()
    """How rows are shared out between training, validation and audit."""
    s3: S3Spec = S3Spec()
    """How to reach the object store."""

    rules = (
        Rule(
            "uri",
            "must be s3://bucket/key or a path",
            "!self.uri.contains('://') || self.uri.matches('^s3://[A-Za-z0-9._-]+(/|$)')",
            lambda data: "://" not in data.uri or re.match(r"s3://[A-Za-z0-9._-]+(/|$)", data.uri),
        ),
        Rule(
            "exclude",
            "must not list the target",
            "!has(self.exclude) || !(self.target in self.exclude)",
            lambda data: data.target not in data.exclude,
        ),
        Rule(
            "idColumn",
            "must not be the target",
            "!has(self.idColumn) || self.idColumn != self.target",
            lambda data: data.id_column != data.target,
        ),
    )
