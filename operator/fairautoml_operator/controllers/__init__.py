"""One controller for each kind. To add a kind, write its pure plan and list it here."""

from fairautoml_api import KIND, PLURAL, RELEASE_KIND, RELEASE_PLURAL, SCHEDULE_KIND, SCHEDULE_PLURAL

from ..runtime.plans import Controller
from .job import plan
from .release import plan_release
from .schedule import plan_schedule

CONTROLLERS = {
    PLURAL: Controller(KIND, children="jobs", plan=plan),
    SCHEDULE_PLURAL: Controller(SCHEDULE_KIND, children=PLURAL, plan=plan_schedule, reads=RELEASE_PLURAL),
    RELEASE_PLURAL: Controller(RELEASE_KIND, children="jobs", plan=plan_release, reads=SCHEDULE_PLURAL),
}
