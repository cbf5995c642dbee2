"""What the reader writes and marks for the report."""

from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Remarks:
    comments: str = ""

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        return cls(**stored)
