"""The tags on runs, registered models and versions. docs/registry.md lists them for users."""

import json

from fairautoml_api.resource import FairAutoMLJob

from ..audit.card.schema import Card
from ..data.hashing import word_of
from ..data.sets import DataFacts
from ..serving.grammar import casefold
from .key import settings_key

FORMAT_VERSION = "2"
FORMAT = "fairautoml.format"
KEY = "fairautoml.key"
NAMESPACE = "fairautoml.namespace"
FINGERPRINT = "fairautoml.data.fingerprint"
AUDIT_SKETCH = "fairautoml.data.audit_sketch"
PAST_ROWS = "fairautoml.data.past_rows"
VERDICT = "fairautoml.verdict"
EVIDENCE = "fairautoml.evidence"
LOSS_NAME = "fairautoml.loss_name"
HAS_EVIDENCE = "fairautoml.has_evidence"
SETTINGS = "fairautoml.settings"
SPLIT_SCHEME = "fairautoml.data.split_scheme"
TARGET = "fairautoml.data.target"
RESOURCE = "fairautoml.resource"
REQUEST = "fairautoml.request"
CHECKPOINT = "fairautoml.checkpoint"
LEARNER = "fairautoml.learner"
CONFIG = "fairautoml.config"
OWNER = "fairautoml.owner"
SPEC = "fairautoml.spec"
IMAGE = "fairautoml.image"
REGISTERED = "fairautoml.registered"
STANDING = "fairautoml.standing"
RELEASED_AT, RELEASED_BY = "fairautoml.released_at", "fairautoml.released_by"
RELEASED_REVISION = "fairautoml.released_revision"
MONITOR_OF = "fairautoml.monitor_of"
# The starts of names that end in a hash.
PINNED, HANDLED = "fairautoml.pinned", "fairautoml.handled"
RELEASE, FINDING = "fairautoml.release", "fairautoml.finding"
# The card and the run's datasets have everything in full.
_MOST_OBJECTS, _MOST_CHARACTERS = 10, 5000


def request_tags(job: FairAutoMLJob, request: str) -> dict[str, str]:
    return {NAMESPACE: job.metadata.namespace, RESOURCE: job.metadata.name, REQUEST: request}


def sketch_prefix(job: FairAutoMLJob) -> str:
    """MLflow cannot search for a like sketch, so the target narrows down the runs to compare."""
    return f"{word_of(casefold(job.spec.data.target)):016x}:"


def search_tags(job: FairAutoMLJob, key: str, facts: DataFacts) -> dict[str, str]:
    return {
        FORMAT: FORMAT_VERSION,
        KEY: key,
        FINGERPRINT: facts.fingerprint,
        AUDIT_SKETCH: sketch_prefix(job) + facts.audit_sketch,
        SETTINGS: settings_key(job),
        TARGET: job.spec.data.target,
    } | ({PAST_ROWS: str(facts.past_rows)} if facts.past_rows else {})


def result_tags(card: Card) -> dict[str, str]:
    audit, decision, lineage = card.audit, card.decision, card.lineage
    assert audit
    assert decision
    figures: dict[str, object] = {
        "loss": audit.loss,
        "unconstrained_loss": audit.unconstrained_loss,
        "learner": audit.learner,
        "mitigation": audit.mitigation or "None",
        "lottery": audit.lottery,
        "attributes_in_training": audit.mitigation is not None,
        "attributes_at_prediction": audit.reads_attributes,
        "favorable_rate": audit.cut_off and audit.cut_off.rate,
        "threshold": audit.cut_off and audit.cut_off.threshold,
        "turned": ", ".join(each.feature for each in audit.directions if each.turned) or None,
        "data.audit_rows": card.data.audit_rows,
        "data.duplicate_share": card.data.duplicate_share,
        "data.copies": card.data.copies,
        "data.audits": decision.audits_on_this_data,
        "data.failed_audits": decision.failed_audits_on_this_data,
        "data.uri": lineage.spec["data"]["uri"],
        "data.split_seed": lineage.spec["data"]["split"]["seed"],
        "data.objects": len(lineage.objects),
        "seed": lineage.spec["search"]["seed"],
        "git_revision": lineage.git_revision,
        "image": lineage.image,
        "spec": json.dumps(lineage.spec, ensure_ascii=False),
    }
    figures |= {f"library.{name}": version for name, version in lineage.libraries.items()}
    for place, each in enumerate(lineage.objects[:_MOST_OBJECTS], 1):
        figures |= {f"data.object.{place}.{name}": getattr(each, name) for name in ("uri", "version", "sha256")}
    for result in audit.constraints:
        for field, value in result.model_dump(exclude={"name", "coverage"}).items():
            figures[f"constraint.{result.name}.{field}"] = value
        exempt = {
            group.group: None for group in audit.groups if group.constraint == result.name and not group.constrained
        }
        figures[f"constraint.{result.name}.not_covered"] = ", ".join(exempt) or None
    tags = {f"fairautoml.{name}": _text(value) for name, value in figures.items() if value is not None}
    tags |= {OWNER: card.governance.owner} if card.governance.owner else {}
    return tags | {
        VERDICT: audit.verdict,
        EVIDENCE: audit.evidence,
        LOSS_NAME: card.loss_name,
        SPLIT_SCHEME: card.data.split_scheme,
    }


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.6g}" if isinstance(value, float) else str(value)[:_MOST_CHARACTERS]
