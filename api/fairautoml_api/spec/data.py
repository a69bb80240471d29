"""`spec.data`: where the table is, and what its columns mean."""

import re
from typing import Annotated

from pydantic import Field

from ..base import IntOrString, ObjectName, Rule, Seed, SpecModel, Text
from .csv import CsvSpec

Uri = Annotated[str, Field(min_length=1, max_length=2048)]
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


def uri_rule(field: str, attribute: str) -> Rule:
    return Rule(
        field,
        "must be s3://bucket/key or a path",
        f"!has(self.{field}) || !self.{field}.contains('://') || self.{field}.matches('^s3://[A-Za-z0-9._-]+(/|$)')",
        lambda data: (
            "://" not in (uri := getattr(data, attribute) or "") or re.match(r"s3://[A-Za-z0-9._-]+(/|$)", uri)
        ),
    )


def _not_the_target(field: str, attribute: str) -> Rule:
    cel = f"!has(self.{field}) || self.{field} != self.target"
    return Rule(field, "must not be the target", cel, lambda data: getattr(data, attribute) != data.target)


class DataSpec(SpecModel):
    uri: Uri
    """A CSV or Parquet object, or a prefix of them, as s3://bucket/key; or a path, relative to the manifest."""
    validation_uri: Uri | None = None
    """The validation rows, if they are kept apart. None are then drawn from uri."""
    audit_uri: Uri | None = None
    """The audit rows, if they are kept apart. None are then drawn from uri."""
    target: Text
    """The column to predict. A row in which it is blank still counts in selection rates."""
    positive_label: IntOrString | None = None
    """The label that counts as a positive decision. A binary task needs it unless the labels are 0 and 1, or true
    and false. In a multiclass task, constraints apply to this class, or without it to every class."""
    favorable_label: IntOrString | None = None
    """The label that people want to get, where that is not positiveLabel. Ratios of selection rates are taken on
    it, so with labels 0 and 1 they need one of the two fields."""
    exclude: Annotated[list[Text], Field(max_length=1024)] = []
    """Columns that the model must not read. The constraints' attributes are left out without being listed."""
    id_column: Text | None = None
    """The column that identifies a person. One person's rows stay in one set, and intervals allow for their being
    alike. It is not a feature."""
    time_column: Text | None = None
    """A column of dates or numbers. The latest rows are then the audit set. It is not a feature."""
    weight_column: Text | None = None
    """How many people each row stands for, as in a survey. Training, losses, rates and intervals respect it. It is not
    a feature."""
    categorical: Annotated[list[Text], Field(max_length=1024)] = []
    """Features whose values are codes, though they look like numbers or dates. 1.1 and 1.10 are then two."""
    csv: CsvSpec = CsvSpec()
    """What cannot be inferred from a CSV or TSV file."""
    split: SplitSpec = SplitSpec()
    """How rows are shared out between training, validation and audit."""
    s3: S3Spec = S3Spec()
    """How to reach the object store."""

    rules = (
        uri_rule("uri", "uri"),
        uri_rule("validationUri", "validation_uri"),
        uri_rule("auditUri", "audit_uri"),
        Rule(
            "exclude",
            "must not list the target",
            "!has(self.exclude) || !(self.target in self.exclude)",
            lambda data: data.target not in data.exclude,
        ),
        _not_the_target("idColumn", "id_column"),
        _not_the_target("timeColumn", "time_column"),
        _not_the_target("weightColumn", "weight_column"),
        Rule(
            "timeColumn",
            "cannot choose the audit rows if validationUri or auditUri is set: remove one",
            "!has(self.timeColumn) || !has(self.auditUri) && !has(self.validationUri)",
            lambda data: not (data.time_column and (data.audit_uri or data.validation_uri)),
        ),
    )

    @property
    def drawn_audit_share(self) -> float | None:
        """None if the audit rows are not drawn by chance from all."""
        return None if self.time_column or self.audit_uri or self.validation_uri else self.split.audit
