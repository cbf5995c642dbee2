"""What a DICOM series' headers say that it is."""

from pathlib import PurePosixPath
from typing import Any

from brats_viewer.intake.dicom.frames import Frame, as_number, attribute
from brats_viewer.intake.dicom.stack import Stack
from brats_viewer.intake.identify import naming
from brats_viewer.intake.identify.kind import is_gradient_echo, kind_of, terms
from brats_viewer.intake.identify.series import Kind

_FEWEST_SLICES = 10
_COARSEST_PIXEL_MM = 2.0


def dicom_kind(frames: list[Frame], stack: Stack | None, description: str, has_echoes: bool) -> Kind:
    """`stack` holds those of the series' `frames` that are parallel. It `has_echoes` when it is one echo of several."""
    frame = frames[0]
    header, acquisition = frame.header, _acquisition(frame)

    def of_frame(keyword: str) -> Any:
        return attribute(header, frame.number, "MRImageFrameTypeSequence", keyword)

    marks = [*terms(of_frame("FrameType") or header.get("ImageType")), *terms(of_frame("AcquisitionContrast"))]
    if header.get("AngioFlag") == "Y" and naming.named_weighting(description) is None:
        marks.append("ANGIO")
    folder, body_part = PurePosixPath(frame.name).parent.name, str(header.get("BodyPartExamined") or "")
    kind = kind_of(description, folder, acquisition, marks, body_part)
    set_aside = kind.set_aside or _why_no_anatomy(frames, stack, acquisition, has_echoes)
    return kind._replace(guess=None, set_aside=set_aside) if set_aside else kind


def _why_no_anatomy(
    frames: list[Frame], stack: Stack | None, timing: naming.Acquisition, has_echoes: bool
) -> str | None:
    header = frames[0].header
    if header.get("Modality", "MR") not in ("MR", "OT", ""):
        return f"not MRI ({header.Modality})"
    if stack is None or header.get("SamplesPerPixel", 1) != 1:
        return "a screenshot, or without orientation"
    reasons = {
        "a localiser, or too few slices": len(stack.frames) < max(_FEWEST_SLICES, 0.8 * len(frames)),
        "a phase image": not frames[0].is_magnitude,
        "several volumes (diffusion or perfusion)": stack.repeats_slices,
        "multi-echo or proton density": has_echoes and timing.echo_ms < 60,
        "too coarse": stack.grid.spacing_mm[:2].min() > _COARSEST_PIXEL_MM,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _acquisition(frame: Frame) -> naming.Acquisition:
    header = frame.header
    repetition = attribute(header, frame.number, "MRTimingAndRelatedParametersSequence", "RepetitionTime")
    inversion = attribute(header, frame.number, "MRModifierSequence", "InversionTimes") or header.get("InversionTime")
    flip = attribute(header, frame.number, "MRTimingAndRelatedParametersSequence", "FlipAngle")
    echoes = {*terms(header.get("ScanningSequence")), *terms(header.get("EchoPulseSequence"))}
    times = (as_number(repetition), frame.echo_ms, as_number(inversion))
    return naming.Acquisition(*times, _has_agent(frame), as_number(flip), is_gradient_echo(echoes))


def _has_agent(frame: Frame) -> bool:
    header = frame.header
    if given := attribute(header, frame.number, "ContrastBolusUsageSequence", "ContrastBolusAgentAdministered"):
        return bool(given == "YES")
    agents = header.get("ContrastBolusAgentSequence") or ()
    listed = any(agent.get("ContrastBolusAgentAdministered") != "NO" for agent in agents)
    return listed if agents else naming.is_agent(header.get("ContrastBolusAgent"))
