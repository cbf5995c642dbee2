"""Which survival estimate the user wants to see."""

from dataclasses import dataclass

DEFAULT_MODEL = "default"


@dataclass(frozen=True)
class SurvivalChoice:
    model: str = DEFAULT_MODEL
    hidden: bool = False
