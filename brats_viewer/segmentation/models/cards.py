"""A model's card: what it is, how it is run and cleaned up after, and what a user is told about it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from statistics import fmean
from typing import Any, Self

from brats_viewer.core.labels import NESTED_REGIONS, Region
from brats_viewer.runtime.model_library import remembered
from brats_viewer.runtime.paths import RESOURCES
from brats_viewer.segmentation.cleaning import Step

CARDS_FILE = RESOURCES / "models" / "cards.json"
UNVERSIONED = "not stated"
_USABLE_DICE = 0.8  # of the whole tumour; every built-in network is well above it
_FEWEST_SCORED = 5  # people; the mean of fewer is mostly luck


class Network(StrEnum):
    """Each is a module in `networks/`."""

    UNET = "unet"
    PIXELNET = "pixelnet"
    CASCADE = "cascade"
    MONAI = "monai"


@dataclass(frozen=True, eq=False)
class InferenceSettings:
    """Everything beside the weights that decides a mask.

    `architecture` holds the sizes that the network is built with, and `outputs` name its channels in order. A region
    reaches as far as its probability exceeds its entry in `thresholds`. `search` tells a network that works in stages
    where the later ones look. The steps of `clean_up` follow in order, or on a post-operative scan those of
    `clean_up_after_surgery`. `limits` say when a measure of failure or a cavity is large enough to be told.
    """

    architecture: Mapping[str, Any]
    outputs: tuple[Region, ...]
    thresholds: Mapping[Region, float]
    search: Mapping[str, float]
    clean_up: tuple[Step, ...]
    clean_up_after_surgery: tuple[Step, ...]
    limits: Mapping[str, float]

    @classmethod
    def decoded(cls, stored: Mapping[str, Any]) -> Self:
        """From a card's JSON. Raises `ValueError`, `KeyError` or `TypeError` if it is unsound."""
        outputs = tuple(Region[key.upper()] for key in stored["outputs"])
        thresholds = {region: float(stored["thresholds"][region.key]) for region in outputs}
        if not set(NESTED_REGIONS) <= set(outputs) or not all(0 < level < 1 for level in thresholds.values()):
            raise ValueError("a region is missing, or a threshold is no probability")
        return cls(
            architecture=stored["architecture"],
            outputs=outputs,
            thresholds=thresholds,
            search={name: float(value) for name, value in stored["search"].items()},
            clean_up=tuple(map(Step.decoded, stored["clean_up"])),
            clean_up_after_surgery=tuple(map(Step.decoded, stored["clean_up_after_surgery"])),
            limits={name: float(value) for name, value in stored["limits"].items()},
        )


@dataclass(frozen=True, eq=False)
class Card:
    """`published_sha256` is what the weights of a built-in model must hash to.

    `dice` holds each scored patient's three regions, and `scored_on` says who they were.
    `studies_seen` are the `short_fingerprint`s of the training patients, where they are known.
    """

    name: str
    title: str
    version: str
    network: Network
    weights: Path
    settings: InferenceSettings
    summary: str
    training_data: str
    licence: str
    published_sha256: str = ""
    misses: str = ""
    scored_on: str = ""
    dice: dict[str, list[float]] = field(default_factory=dict)
    seconds: float | None = None
    timed_on: str = ""
    how_to_get: str = ""
    imported: bool = False
    studies_seen: frozenset[str] = frozenset()

    @classmethod
    def decoded(cls, name: str, weights: Path, stored: Mapping[str, Any], *, imported: bool) -> Self:
        """From a card's JSON. Raises `ValueError`, `KeyError` or `TypeError` if it is unsound."""
        dice = {str(patient): [float(a), float(b), float(c)] for patient, (a, b, c) in stored.get("dice", {}).items()}
        return cls(
            name=name,
            title=str(stored["title"]),
            version=str(stored.get("version", UNVERSIONED)),
            network=Network(stored["network"]),
            weights=weights,
            settings=InferenceSettings.decoded(stored["settings"]),
            summary=str(stored["summary"]),
            training_data=str(stored.get("training_data", "Not stated.")),
            licence=str(stored.get("licence", "Not stated.")),
            published_sha256="" if imported else stored.get("sha256", ""),
            misses=str(stored.get("misses", "")),
            scored_on=str(stored.get("scored_on", "")),
            dice=dice,
            seconds=float(stored["seconds"]) if stored.get("seconds") else None,
            timed_on=str(stored.get("timed_on", "")),
            how_to_get="" if imported else stored.get("how_to_get", ""),
            imported=imported,
            studies_seen=frozenset(map(str, stored.get("studies_seen", ()))),
        )

    @property
    def sha256(self) -> str:
        """Of the weights file. Empty while there is no such file and no published value."""
        if self.published_sha256:
            return self.published_sha256
        return file_sha256(self.weights) if self.weights.is_file() else ""

    @property
    def is_installed(self) -> bool:
        return self.weights.exists()

    @property
    def is_removable(self) -> bool:
        return self.is_installed and bool(self.imported or self.how_to_get)

    @property
    def mean_dice(self) -> list[float]:
        return [fmean(region) for region in zip(*self.dice.values(), strict=True)]

    @property
    def is_unproven(self) -> bool:
        """Trained at a site, and not shown to work on several patients that it never saw."""
        return self.imported and not (len(self.dice) >= _FEWEST_SCORED and self.mean_dice[0] >= _USABLE_DICE)

    @property
    def dice_text(self) -> str:
        return " / ".join(f"{score:.3f}" for score in self.mean_dice) or "not measured"

    def facts(self) -> dict[str, str]:
        """By heading, in reading order."""
        dice = f"{self.dice_text} (whole tumour / core / enhancing), on {self.scored_on}."
        settings = self.settings
        built = "; ".join(f"{name} {value}" for name, value in settings.architecture.items())
        facts = {
            "Method": self.summary,
            "Training data": self.training_data,
            "Licence": self.licence,
            "Dice": dice if self.dice else "Not measured.",
            "Time": f"{self.seconds:.1f} s a patient on {self.timed_on}." if self.seconds else "Not measured.",
            "Known misses": self.misses,
            "Version": self.version,
            "SHA-256": self.sha256,
            "Architecture": f"{self.network}: {built}",
            "Thresholds": ", ".join(f"{region.key} {level:g}" for region, level in settings.thresholds.items()),
            "Clean-up": "; ".join(step.text for step in settings.clean_up),
            "After surgery": "; ".join(step.text for step in settings.clean_up_after_surgery),
        }
        return {heading: text for heading, text in facts.items() if text}


def built_in_texts() -> dict[str, dict[str, Any]]:
    """The built-in cards as they are stored, by name."""
    return json.loads(CARDS_FILE.read_bytes())


@remembered
def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def short_fingerprint(fingerprint: str) -> str:
    return fingerprint[:12]
