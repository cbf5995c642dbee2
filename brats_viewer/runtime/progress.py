"""How slow work reports where it is."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with a stage's name and the share of the whole job done; raises `Cancelled` to stop the job."""


def no_progress(stage: str, fraction: float) -> None:
    """For callers that do not watch."""
