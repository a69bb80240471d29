"""What a user asks for. Defaults live here and not in the CRD, so an upgrade changes no stored spec."""

from .data import DataSpec, S3Spec, SplitSpec
from .decision import DecisionSpec
from .fairness import ConstraintSpec, FairnessSpec, GroupingSpec
from .governance import GovernanceSpec
from .incumbent import IncumbentSpec
from .job import JobSpec, Task
from .pod import PodSpec
from .registry import RegistrySpec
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
    "PodSpec",
    "RegistrySpec",
    "S3Spec",
    "ScheduleSpec",
    "SearchSpec",
    "SplitSpec",
    "Task",
]
