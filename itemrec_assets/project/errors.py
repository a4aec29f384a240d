"""Failures that the user can fix. They are shown as one message, never as a traceback."""


class ItemrecError(Exception):
    """Its message names what is at fault, the cause and the fix."""


class HeldBack(ItemrecError):
    """A new model is worse than the published one, which stays in service."""


class NotFeasible(ItemrecError):
    """This data cannot support a stage: there is too little of it, or too much for the memory.

    A backfill records the reason and goes on with the other splits and models.
    """
