"""What a series' name and headers propose that it is, whether they come from DICOM or from a sidecar."""

import re
from collections.abc import Collection, Iterable

from brats_viewer.core.study import Sequence
from brats_viewer.intake.identify import naming
from brats_viewer.intake.identify.series import Clues, Kind

# By the terms of ImageType, FrameType and AcquisitionContrast.
_MARKED_KINDS = {
    "a localiser": {"LOCALIZER"},
    "diffusion": {"DIFFUSION", "ADC"},
    "diffusion or functional": {"MOSAIC"},
    "perfusion": {"PERFUSION"},
    "a field map": {"FIELD_MAP"},
    "a screenshot": {"SCREEN_SAVE"},
    "a subtraction": {"SUB", "SUBTRACTION", "SUBTRACT"},
    "a phase image": {"P", "PHASE"},
    "a fat image": {"F", "FAT"},
    "a parameter map": {"T1_MAP", "T2_MAP", "T2_STAR_MAP", "R2_STAR_MAP"},
    "susceptibility-weighted": {"SWI", "MNIP", "MIN_IP", "T2_STAR"},
    "angiography": {"ANGIO", "TOF", "FLOW_ENCODED", "MIP", "MAX_IP", "PROJECTION_IMAGE"},
}
_REFORMATS = {"MPR", "REFORMATTED", "RESAMPLED"}
_LONGEST_T1_GRADIENT_ECHO_MS = 12  # beyond it, T2* outweighs T1


def kind_of(
    name: str, folder: str, acquisition: naming.Acquisition, marks: Collection[str] = (), body_part: str = ""
) -> Kind:
    """`folder` is the name of the folder that holds the series, and `marks` are the `terms` of its image type."""
    marked = next((kind for kind, signs in _MARKED_KINDS.items() if signs.intersection(marks)), None)
    telling_name = name if naming.named_weighting(name) or not naming.named_weighting(folder) else folder
    named = naming.named_weighting(telling_name)
    if set_aside := naming.other_kind(name) or marked or _other_kind_by_timing(acquisition, named):
        return Kind(None, set_aside, Clues())
    guess = naming.guess_sequence(name, acquisition) or naming.guess_sequence(folder, acquisition)
    is_reformat = naming.is_reformat(name) or bool(_REFORMATS.intersection(marks))
    times_ms = (acquisition.repetition_ms, acquisition.echo_ms)
    clues = Clues(
        is_certain=named is Sequence.T1 or not _is_fast_gradient_echo(acquisition),
        is_of_other_part=naming.is_of_other_part(name) or naming.is_of_other_part(body_part),
        derivation=2 if is_reformat else int("DERIVED" in marks),
        timing_ms=(round(times_ms[0]), round(times_ms[1])) if all(0 < time < 1e6 for time in times_ms) else None,
    )
    return Kind(guess, None, clues)


def terms(value: object) -> list[str]:
    """A header's coded terms, in capitals and with underscores, from one string or several."""
    several = value if isinstance(value, Iterable) and not isinstance(value, str) else str(value or "").split("\\")
    return [str(term).strip().upper().replace(" ", "_") for term in several]


def is_gradient_echo(scanning_sequence: Collection[str]) -> bool:
    """From the `terms` of ScanningSequence or EchoPulseSequence, which dcm2niix may have joined with underscores."""
    found = set(re.findall("[A-Z]+", " ".join(scanning_sequence)))
    return bool(found & {"GR", "GRADIENT"}) and "SE" not in found


def _is_fast_gradient_echo(acquisition: naming.Acquisition) -> bool:
    """Without an inversion, a spoiled T1 shares this timing with angiography, Dixon images and steady-state scans."""
    return 0 < acquisition.repetition_ms < 100 and not acquisition.inversion_ms


def _other_kind_by_timing(acquisition: naming.Acquisition, named: Sequence | None) -> str | None:
    repetition_ms, echo_ms, inversion_ms, _, flip_degrees, gradient_echo = acquisition
    if inversion_ms:
        return None
    if repetition_ms > 1800 and 8 <= echo_ms < 45:
        return "multi-echo or proton density"
    if named is Sequence.T1 or not 0 < repetition_ms < 1500:
        return None
    gradient_echo = gradient_echo or repetition_ms < 100 or 0 < flip_degrees < 45
    if gradient_echo and echo_ms >= _LONGEST_T1_GRADIENT_ECHO_MS:
        return "susceptibility-weighted"
    if repetition_ms < 15 and flip_degrees >= 35:
        return "steady-state"
    return "a gradient echo that is not T1-weighted" if named and 0 < echo_ms <= 30 and gradient_echo else None
