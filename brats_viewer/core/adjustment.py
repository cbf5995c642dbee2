"""The reader's word on how a sequence is aligned."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from brats_viewer.core.errors import InputError

MOST_SHIFT_MM, MOST_TURN_DEGREES = 100, 180
SHIFT_WORDS = (("right", "left"), ("forward", "back"), ("up", "down"))
TURN_WORDS = (("nose up", "nose down"), ("top to the right", "top to the left"), ("nose left", "nose right"))
"""For each of the world's axes, what a positive and a negative amount do."""

Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Adjustment:
    """A rigid move of a sequence from where registration left it or, with `from_headers`, from where its header has it.

    `shift_mm` is to the patient's right, front and top, and `turn_degrees` about those axes through the middle of the
    working grid. With no move it accepts the alignment as it is.
    """

    shift_mm: Triple = (0, 0, 0)
    turn_degrees: Triple = (0, 0, 0)
    from_headers: bool = False

    def __post_init__(self) -> None:
        for name, most in (("shift_mm", MOST_SHIFT_MM), ("turn_degrees", MOST_TURN_DEGREES)):
            amounts = tuple(map(float, getattr(self, name)))
            if len(amounts) != 3 or not all(abs(amount) <= most for amount in amounts):
                raise InputError(
                    f"An alignment takes three shifts of up to {MOST_SHIFT_MM} mm "
                    f"and three turns of up to {MOST_TURN_DEGREES} degrees."
                )
            object.__setattr__(self, name, amounts)

    @classmethod
    def parse(cls, text: str) -> Self:
        """From 'accept', 'headers', or three shifts and optionally three turns, which may follow 'headers,'."""
        parts = [part.strip() for part in text.casefold().split(",")]
        start = parts.pop(0) if parts[0] in ("accept", "headers") else None
        try:
            amounts = [float(part) for part in parts]
        except ValueError:
            amounts = [math.nan]
        if len(amounts) not in (0, 3, 6):
            raise InputError(
                f"'{text}' is not an alignment. Give accept, headers, or millimetres to the right, front and top "
                "such as 2,0,-1.5, which three turns in degrees may follow."
            )
        x, y, z, pitch, roll, yaw = amounts + [0.0] * (6 - len(amounts))
        return cls((x, y, z), (pitch, roll, yaw), start == "headers")

    @property
    def moves(self) -> bool:
        return any(self.shift_mm) or any(self.turn_degrees)

    def applied_to(self, registered: np.ndarray | None, centre: np.ndarray) -> np.ndarray:
        """The world transform in place of `registered`, which is None where nothing was moved; turns about `centre`."""
        move = np.eye(4)
        for axis, angle in enumerate(np.radians(self.turn_degrees)):
            turn, plane = np.eye(4), [(axis + 1) % 3, (axis + 2) % 3]
            turn[np.ix_(plane, plane)] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
            move = turn @ move
        move[:3, 3] = centre[:3] + self.shift_mm - move[:3, :3] @ centre[:3]
        return move if self.from_headers or registered is None else move @ registered

    def describe(self, sequence: str) -> str:
        """For the report; `sequence` is a title."""
        if not self.moves:
            what = "left where its header has it" if self.from_headers else "alignment accepted"
            return f"{sequence} {what} by the reader"
        amounts = [
            f"{abs(amount):g}{unit} {words[amount < 0]}"
            for values, unit, names in ((self.shift_mm, " mm", SHIFT_WORDS), (self.turn_degrees, "°", TURN_WORDS))
            for amount, words in zip(values, names, strict=True)
            if amount
        ]
        start = " from where its header has it" if self.from_headers else ""
        return f"{sequence} moved by the reader{start} ({', '.join(amounts)})"
