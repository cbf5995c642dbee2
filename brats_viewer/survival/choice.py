"""Which survival estimate the user wants to see."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SurvivalChoice:
    model: str = "default"
    hidden: bool = False
