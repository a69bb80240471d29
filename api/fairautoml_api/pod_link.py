"""What the operator and a trainer pod tell each other, beside the manifest and the outcome."""

from datetime import timedelta
from typing import Literal

from .status import StatusModel, Usage

IMAGE_VARIABLE = "FAIRAUTOML_IMAGE"
REQUEST_VARIABLE = "FAIRAUTOML_REQUEST"
"""The same for all pods that work on one request, so that a later one knows an earlier one's version as its own."""
DATA_SECRET_PREFIX, REGISTRY_SECRET_PREFIX = "FAIRAUTOML_DATA_", "FAIRAUTOML_REGISTRY_"
"""Each Secret's keys are set again under its prefix, which tells the data's AWS keys from those for artifacts."""
POD_IP_VARIABLE, POD_UID_VARIABLE = "FAIRAUTOML_POD_IP", "FAIRAUTOML_POD_UID"
PROGRESS_PORT = 8471
SCHEDULE_VARIABLE = "FAIRAUTOML_SCHEDULE"
"""The name of the schedule that made the job, if one did."""
PINNED_VARIABLE = "FAIRAUTOML_PINNED"
"""Set for a job that no schedule made: its settings keep their result, whatever happens to the data."""
PERMIT_VARIABLE = "FAIRAUTOML_PERMIT_FILE"
"""The file that shows the pod's permit: the latest time at which the operator knew its spec to be the present one."""
PERMIT_LIFETIME = timedelta(seconds=15)

Stage = Literal["Starting", "Reading", "Searching", "Auditing", "Registering"]


def progress_path(pod_uid: str) -> str:
    """Other namespaces do not know the uid, and neither does the next pod that gets this one's address."""
    return f"/progress/{pod_uid}"


class LiveProgress(StatusModel):
    stage: Stage = "Starting"
    """What the trainer is doing."""
    elapsed_seconds: int | None = None
    """How much of the budget is used, by earlier pods too."""
    budget_seconds: int | None = None
    """The whole budget."""
    fair_loss: float | None = None
    """The best fair loss so far, on the held-out rows. It is no audit figure."""


class PodReport(Usage):
    progress: LiveProgress = LiveProgress()
    awaits_permit: bool = False
