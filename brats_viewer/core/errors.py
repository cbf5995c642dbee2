"""Failures that the user can act on."""


class InputError(Exception):
    """Something that the user supplied cannot be used. The message names the cause and is shown as it is."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


def describe(error: BaseException) -> str:
    """For the user."""
    return str(error) if isinstance(error, InputError) else f"Unexpected {type(error).__name__}: {error}"
