"""What makes two visits less comparable, or one of them useless."""

import datetime
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from brats_viewer.case.patient import Visit
from brats_viewer.case.summary import VisitSummary
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.core.segmentation import Source
from brats_viewer.response.alignment import SURE_LIKENESS

_THICKER_RATIO, _THICKER_MM = 2.0, 1.5
_LEAST_CAVITY_ML = 1.0
_SHOWN_BY = {Extent.ENHANCING: "T1 with contrast", Extent.FLAIR: "T2 or FLAIR"}


class FlagKind(StrEnum):
    """For `OUTLINE`, the remedy is to outline the visits with one model."""

    OUTLINE = "outline"
    SLICES = "slices"
    SEQUENCES = "sequences"
    ALIGNMENT = "alignment"
    DOUBT = "doubt"


class Flag(NamedTuple):
    kind: FlagKind
    text: str


def obstacle_to(summary: VisitSummary | None, extents: Iterable[Extent]) -> str:
    """Why the `extents` of a visit cannot be measured; empty where it can."""
    if summary is None:
        return "It has to be measured again."
    if not summary.outlined:
        return "The tumour has not been outlined."
    if summary.volumes.at_least:
        return "The scans cut the tumour off, so its size is unknown."
    missing = [_SHOWN_BY[extent] for extent in extents if extent not in summary.thickness_mm]
    return f"There is no {missing[0]} to measure on." if missing else ""


def seems_operated_between(before: VisitSummary | None, after: VisitSummary | None) -> bool:
    """Whether a resection cavity has appeared, or a scan marked as after surgery follows one marked as before."""
    if before is None or after is None:
        return False
    has_new_cavity = not before.volumes.cavity_ml and after.volumes.cavity_ml >= _LEAST_CAVITY_ML
    return (has_new_cavity and not before.postoperative) or (
        before.postoperative is False and bool(after.postoperative)
    )


def may_be_operated_between(before: VisitSummary | None, after: VisitSummary | None) -> bool:
    """As `seems_operated_between`, or by a new cavity that the reader has yet to confirm."""
    if before is None or after is None:
        return False
    had_one = before.may_hold_cavity or before.volumes.cavity_ml or before.postoperative
    return seems_operated_between(before, after) or (after.may_hold_cavity and not had_one)


def flags_between(
    visit: Visit, summary: VisitSummary | None, earlier: Mapping[datetime.date, VisitSummary | None]
) -> tuple[Flag, ...]:
    """For `visit` and its `summary`, against the `earlier` ones from the baseline on. Each kind is told once."""
    flags = {}
    if visit.likeness is not None and visit.likeness < SURE_LIKENESS:
        text = "The heads match only weakly. Check the alignment, and that this is the same patient."
        flags[FlagKind.ALIGNMENT] = text
    if summary and summary.doubted:
        flags[FlagKind.DOUBT] = "The model may have failed on this visit. Check its outline."
    for date, other in earlier.items():
        if summary and other and summary.outlined and other.outlined:
            for kind, text in _differences(summary, other, date):
                flags.setdefault(kind, text)
    return tuple(Flag(*each) for each in flags.items())


def _differences(own: VisitSummary, other: VisitSummary, date: datetime.date) -> Iterator[Flag]:
    def origin(summary: VisitSummary) -> str:
        named = {Source.MODEL: f"the model {summary.outline}", Source.FILE: "a label map", Source.NONE: "the reader"}
        return named[summary.source]

    if (own.source, own.model_sha256) != (other.source, other.model_sha256):
        then = origin(other) if origin(other) != origin(own) else "another version of it"
        text = f"This outline is from {origin(own)}, and that of {date} from {then}. That alone can change the sizes."
        yield Flag(FlagKind.OUTLINE, text)
    for extent, now_mm in own.thickness_mm.items():
        then_mm = other.thickness_mm.get(extent, now_mm)
        thin_mm, thick_mm = sorted((now_mm, then_mm))
        if thick_mm >= max(_THICKER_RATIO * thin_mm, thin_mm + _THICKER_MM):
            text = f"The {_SHOWN_BY[extent]} has slices of {now_mm:g} mm, and on {date} of {then_mm:g} mm."
            yield Flag(FlagKind.SLICES, f"{text} Sizes are less comparable.")
    if set(own.sequences) != set(other.sequences):
        text = f"This visit has {', '.join(own.sequences)}, and that of {date} has {', '.join(other.sequences)}."
        yield Flag(FlagKind.SEQUENCES, f"{text} Outlines are less comparable.")
