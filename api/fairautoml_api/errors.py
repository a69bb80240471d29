"""The one exception for failures that a user can understand and act on."""

from .status import Outcome, Reason


class JobError(Exception):
    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message

    @property
    def outcome(self) -> Outcome:
        return Outcome.ended(self.reason, self.message)


def invalid_data(message: str) -> JobError:
    return JobError(Reason.INVALID_DATA, message)


def invalid_spec(message: str) -> JobError:
    return JobError(Reason.INVALID_SPEC, message)
