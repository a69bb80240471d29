"""The tags on runs, registered models and versions. docs/registry.md lists them for users."""

from fairautoml_api.resource import FairAutoMLJob

from ..audit.evidence import Audit, Evidence

FORMAT_VERSION = "1"
FORMAT = "fairautoml.format"
KEY = "fairautoml.key"
NAMESPACE = "fairautoml.namespace"
FINGERPRINT = "fairautoml.data.fingerprint"
VERDICT = "fairautoml.verdict"
LOSS_NAME = "fairautoml.loss_name"
HAS_EVIDENCE = "fairautoml.has_evidence"


def identity_tags(job: FairAutoMLJob, key: str, fingerprint: str) -> dict[str, str]:
    return {
        FORMAT: FORMAT_VERSION,
        KEY: key,
        NAMESPACE: job.metadata.namespace,
        "fairautoml.resource": job.metadata.name,
        FINGERPRINT: fingerprint,
    }


def result_tags(evidence: Evidence, audit: Audit, verdicts_on_this_data: list[str]) -> dict[str, str]:
    figures: dict[str, object] = {
        "loss": audit.loss,
        "unconstrained_loss": audit.unconstrained_loss,
        "learner": audit.learner,
        "mitigation": audit.mitigation or "None",
        "lottery": audit.lottery,
        "attributes_in_training": audit.mitigation is not None,
        "attributes_at_prediction": audit.reads_attributes,
        "data.split_scheme": evidence.data.split_scheme,
        "data.audit_rows": evidence.data.audit_rows,
        "data.duplicate_share": evidence.data.duplicate_share,
        "data.audits": len(verdicts_on_this_data),
        "data.failed_audits": sum(verdict in ("Inconclusive", "Failed") for verdict in verdicts_on_this_data),
    }
    for result in audit.constraints:
        for field, value in result.model_dump(exclude={"name"}).items():
            figures[f"constraint.{result.name}.{field}"] = value
        exempt = {
            group.group: None for group in audit.groups if group.constraint == result.name and not group.constrained
        }
        figures[f"constraint.{result.name}.not_covered"] = ", ".join(exempt)[:5000] or None
    tags = {f"fairautoml.{name}": _text(value) for name, value in figures.items() if value is not None}
    return tags | {VERDICT: audit.verdict, LOSS_NAME: evidence.loss_name}


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.6g}" if isinstance(value, float) else str(value)
