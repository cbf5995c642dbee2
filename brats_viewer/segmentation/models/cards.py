"""What a user is told about a model."""

import json
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from statistics import fmean
from typing import Any, Self

from brats_viewer.runtime.paths import RESOURCES

CARDS_FILE = RESOURCES / "models" / "cards.json"
_USABLE_DICE = 0.8  # of the whole tumour; every built-in network is well above it


class Network(StrEnum):
    """Each is a module in `networks/`."""

    UNET = "unet"
    PIXELNET = "pixelnet"
    CASCADE = "cascade"
    MONAI = "monai"


@dataclass(frozen=True, eq=False)
class Card:
    """`network` and `weights` are None for the accurate setting, which has none of its own.

    `dice` holds each scored patient's three regions, and `scored_on` says who they were.
    `studies_seen` are the `short_fingerprint`s of the training patients, where they are known.
    """

    name: str
    title: str
    network: Network | None
    weights: Path | None
    summary: str
    training_data: str
    licence: str
    misses: str = ""
    scored_on: str = ""
    dice: dict[str, list[float]] = field(default_factory=dict)
    seconds: float | None = None
    timed_on: str = ""
    how_to_get: str = ""
    imported: bool = False
    studies_seen: frozenset[str] = frozenset()

    @classmethod
    def from_details(cls, name: str, weights: Path, details: dict[str, Any]) -> Self:
        """Of a model that was trained at a site. Raises `ValueError`, `KeyError` or `TypeError` on unsound details."""
        network = Network(details["network"])
        title = built_in_texts()[network]["title"]
        dice = {str(patient): [float(a), float(b), float(c)] for patient, (a, b, c) in details.get("dice", {}).items()}
        return cls(
            name,
            f"{name}, a site's own {title}",
            network,
            weights,
            str(details.get("summary", f"Weights for the {title} that came without a description.")),
            str(details.get("training_data", "Not stated.")),
            str(details.get("licence", "Not stated.")),
            scored_on=str(details.get("scored_on", "")),
            dice=dice,
            seconds=float(details["seconds"]) if details.get("seconds") else None,
            timed_on=str(details.get("timed_on", "")),
            imported=True,
            studies_seen=frozenset(map(str, details.get("studies_seen", ()))),
        )

    @property
    def is_installed(self) -> bool:
        return self.weights is None or self.weights.exists()

    @property
    def ships(self) -> bool:
        return not (self.imported or self.how_to_get)

    @property
    def is_removable(self) -> bool:
        return self.is_installed and not self.ships

    @property
    def mean_dice(self) -> list[float]:
        return [fmean(region) for region in zip(*self.dice.values(), strict=True)]

    @property
    def is_unproven(self) -> bool:
        """Trained at a site, and not shown to work on patients that it never saw."""
        return self.imported and not (self.dice and self.mean_dice[0] >= _USABLE_DICE)

    @property
    def dice_text(self) -> str:
        return " / ".join(f"{score:.3f}" for score in self.mean_dice) or "not measured"

    def facts(self) -> dict[str, str]:
        """By heading, in reading order."""
        dice = f"{self.dice_text} (whole tumour / core / enhancing), on {self.scored_on}."
        facts = {
            "Method": self.summary,
            "Training data": self.training_data,
            "Licence": self.licence,
            "Dice": dice if self.dice else "Not measured.",
            "Time": f"{self.seconds:.1f} s a patient on {self.timed_on}." if self.seconds else "Not measured.",
            "Known misses": self.misses,
        }
        return {heading: text for heading, text in facts.items() if text}


def built_in_texts() -> dict[str, dict[str, Any]]:
    return json.loads(CARDS_FILE.read_bytes())


def short_fingerprint(fingerprint: str) -> str:
    return fingerprint[:12]
