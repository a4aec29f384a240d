"""Failures that the user can fix. They are shown as one message, never as a traceback."""


class ItemrecError(Exception):
    """Its message names what is at fault, the cause and the fix."""


class HeldBack(ItemrecError):
    """A new model is worse than the published one, which stays in service."""


class NotFeasible(ItemrecError):
    """This data cannot support a stage.

    A backfill records the reason and goes on with the other splits and models.
    """


class TooLarge(NotFeasible):
    """A job does not fit in the memory budget. It is tried again once the budget allows."""

    def __init__(self, message: str, gigabytes: float = 0) -> None:
        super().__init__(message)
        self.gigabytes = gigabytes
