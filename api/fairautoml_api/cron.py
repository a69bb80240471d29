"""When a schedule is due. cronsim does the calendar; this gives it CronJob's dialect."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from .errors import JobError
from .status import Reason

_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


class Cron:
    def __init__(self, schedule: str, time_zone: str, section: str = "spec") -> None:
        try:
            self._zone = ZoneInfo(time_zone)
        except (KeyError, ValueError, OSError):
            message = f"{section}.timeZone: there is no zone {time_zone!r}; use a name such as Europe/Paris."
            raise JobError(Reason.INVALID_SPEC, message) from None
        try:
            minute, hour, day, month, weekday = _MACROS.get(schedule.strip(), schedule).replace("?", "*").split()
            # For a CronJob */2 restricts the days, so that either day field may match; for cronsim it does not.
            day, weekday = re.sub(r"^\*/(?!1$)", "1-31/", day), re.sub(r"^\*/(?!1$)", "0-6/", weekday)
            weekday = re.sub(r"(^|,)(\w+)/", r"\1\2-6/", weekday)  # cronsim's week goes on to a second Sunday, 7
            self._expression = f"{minute} {hour} {day} {month} {weekday}"
            self.after(datetime(2000, 1, 1, tzinfo=UTC))
        except (ValueError, CronSimError, StopIteration) as error:
            cause = (
                str(error).lower() if isinstance(error, CronSimError) else "this is no time, or one that never comes"
            )
            advice = 'give five fields, such as "0 3 * * 1", or one of ' + ", ".join(_MACROS)
            raise JobError(Reason.INVALID_SPEC, f"{section}.schedule: {cause}; {advice}.") from None

    def after(self, moment: datetime) -> datetime:
        # In the hour that a clock repeats, cronsim can answer with a time that has passed.
        return next(slot for slot in self._slots(moment) if slot > moment)

    def latest(self, now: datetime) -> datetime:
        """However long ago the last run was, this takes a few steps."""
        slot = next(self._slots(now - timedelta(hours=2), reverse=True))
        while (following := self.after(slot)) <= now:
            slot = following
        return slot

    def _slots(self, start: datetime, reverse: bool = False) -> Iterator[datetime]:
        return (slot.astimezone(UTC) for slot in CronSim(self._expression, start.astimezone(self._zone), reverse))
