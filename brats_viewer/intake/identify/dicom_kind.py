"""What a DICOM series' headers say that it is."""

from pathlib import PurePosixPath

from brats_viewer.intake.dicom.frames import Frame, as_number, attribute
from brats_viewer.intake.dicom.stack import Stack
from brats_viewer.intake.identify import naming
from brats_viewer.intake.identify.series import Clues, Kind

_FEWEST_SLICES = 10
_COARSEST_PIXEL_MM = 2.0
_NOT_ANATOMY = {
    "LOCALIZER": "a localiser",
    "DIFFUSION": "diffusion",
    "ADC": "diffusion",
    "MOSAIC": "diffusion or functional",
    "PERFUSION": "perfusion",
    "FIELD_MAP": "a field map",
    "SCREEN SAVE": "a screenshot",
    "SUB": "a subtraction",
}


def dicom_kind(frames: list[Frame], stack: Stack | None, description: str, has_echoes: bool) -> Kind:
    """`stack` holds those of the series' `frames` that are parallel. It `has_echoes` when it is one echo of several."""
    acquisition, folder = _acquisition(frames[0]), PurePosixPath(frames[0].name).parent.name
    set_aside = naming.other_kind(description) or _why_no_anatomy(frames, stack, acquisition, has_echoes)
    guess = naming.guess_sequence(description, acquisition) or naming.guess_sequence(folder, acquisition)
    return Kind(None if set_aside else guess, set_aside, Clues())


def _why_no_anatomy(
    frames: list[Frame], stack: Stack | None, timing: naming.Acquisition, has_echoes: bool
) -> str | None:
    header = frames[0].header
    kinds = [_NOT_ANATOMY[kind] for kind in header.get("ImageType") or () if kind in _NOT_ANATOMY]
    if header.get("Modality", "MR") not in ("MR", "OT", ""):
        return f"not MRI ({header.Modality})"
    if kinds:
        return kinds[0]
    if stack is None or header.get("SamplesPerPixel", 1) != 1:
        return "a screenshot, or without orientation"
    reasons = {
        "a localiser, or too few slices": len(stack.frames) < max(_FEWEST_SLICES, 0.8 * len(frames)),
        "a phase image": not frames[0].is_magnitude,
        "several volumes (diffusion or perfusion)": stack.repeats_slices,
        "multi-echo or proton density": (has_echoes and timing.echo_ms < 60) or naming.is_proton_density(timing),
        "too coarse": stack.grid.spacing_mm[:2].min() > _COARSEST_PIXEL_MM,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _acquisition(frame: Frame) -> naming.Acquisition:
    header = frame.header
    repetition = attribute(header, frame.number, "MRTimingAndRelatedParametersSequence", "RepetitionTime")
    inversion = attribute(header, frame.number, "MRModifierSequence", "InversionTimes") or header.get("InversionTime")
    agent = str(header.get("ContrastBolusAgent") or "").strip().casefold()
    has_agent = agent not in ("", "no", "none", "n", "0") or bool(header.get("ContrastBolusAgentSequence"))
    return naming.Acquisition(as_number(repetition), frame.echo_ms, as_number(inversion), has_agent)
