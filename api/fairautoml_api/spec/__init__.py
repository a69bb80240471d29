"""What a user asks for. Defaults live here and not in the CRD, so an upgrade changes no stored spec."""

from .data import DataSpec, S3Spec, SplitSpec
from .decision import DecisionSpec
from .fairness import ConstraintSpec, FairnessSpec, GroupingSpec
from .governance import GovernanceSpec
from .incumbent import IncumbentSpec
from .job import JobSpec, Task
from .pod import PodSpec
from .registry import RegistrySpec
from .release import MonitorSpec, ReleaseSpec
from .schedule import ScheduleSpec
from .search import SearchSpec

__all__ = [
    "ConstraintSpec",
    "DataSpec",
    "DecisionSpec",
    "FairnessSpec",
    "GovernanceSpec",
    "GroupingSpec",
    "IncumbentSpec",
    "JobSpec",
    "MonitorSpec",
    "PodSpec",
    "RegistrySpec",
    "ReleaseSpec",
    "S3Spec",
    "ScheduleSpec",
    "SearchSpec",
    "SplitSpec",
    "Task",
]
