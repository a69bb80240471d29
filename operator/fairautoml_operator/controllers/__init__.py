"""One controller for each kind. To add a kind, write its pure plan and list it here."""

from fairautoml_api import KIND, PLURAL, SCHEDULE_KIND, SCHEDULE_PLURAL

from ..runtime.plans import Controller
from .job.plan import plan
from .schedule import plan_schedule

CONTROLLERS = {
    PLURAL: Controller(KIND, children="jobs", plan=plan),
    SCHEDULE_PLURAL: Controller(SCHEDULE_KIND, children=PLURAL, plan=plan_schedule),
}
