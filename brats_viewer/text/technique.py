"""How thick the scans' slices are, and what that means for the measurements."""

from collections import defaultdict

from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.core.study import Sequence, Study
from brats_viewer.core.t1c_voxels import is_between_slices
from brats_viewer.features.lesions.findings import Findings
from brats_viewer.features.lesions.rano import LEAST_DIAMETER_MM, Slicing
from brats_viewer.text.words import listed, millilitres

_THICKEST_ADVISED_MM = 4.0
_SEQUENCES = {Extent.ENHANCING: "T1c", Extent.FLAIR: "T2/FLAIR"}


def slices_text(study: Study) -> str:
    """Each sequence of `study` with its slices, such as 'T1 and T1c 1 mm; FLAIR 3 mm axial'."""
    titles = defaultdict(list)
    for sequence in study.scans:
        titles[_slices(_slicing(study, sequence))].append(sequence.title)
    return "; ".join(f"{listed(names)} {slices}" for slices, names in titles.items())


def reformat_note(study: Study, channel: str, plane: Plane) -> str:
    """For a picture in `plane` of the `channel` with that title. Empty unless it is made of thick slices."""
    slicings = [_slicing(study, each) for each in study.scans if each.title in channel.split()]
    coarse = [slicing for slicing in slicings if plane not in slicing.planes]
    return f"Reformatted from {_slices(max(coarse, key=lambda each: each.thickness_mm))} slices" if coarse else ""


def thick_slice_warnings(findings: Findings, shows_enhancement: bool) -> list[str]:
    """Empty unless slices limit `findings`. Without `shows_enhancement`, only the T2/FLAIR abnormality is measured."""
    followed = {lesion.leading_extent for lesion in (*findings.lesions[:1], *findings.targets)}
    thick = {
        extent: slicing
        for extent, slicing in findings.slicing.items()
        if (shows_enhancement or extent is Extent.FLAIR)
        and (slicing.thickness_mm > _THICKEST_ADVISED_MM or (extent in followed and len(slicing.planes) == 1))
    }
    if not thick:
        return []
    which = "; ".join(f"{_SEQUENCES[extent]} {_slices(slicing)}" for extent, slicing in thick.items())
    limits = ["diameters on them lie only in that plane"]
    if any(slicing.least_diameter_mm > LEAST_DIAMETER_MM for slicing in thick.values()):
        limits.append("a lesion is measurable only from twice the thickness")
    if any(slicing.thickness_mm > _THICKEST_ADVISED_MM for slicing in thick.values()):
        limits += ["volumes are approximate", "small lesions can be missed"]
    return [f"Thick slices ({which}) limit the measurements: {listed(limits)}."]


def lost_lesion_warnings(study: Study, findings: Findings) -> list[str]:
    """Empty unless one of `findings` is missing from the DICOM objects that lie on the T1c's own slices."""
    if study.dicom is None or (thickness_mm := study.t1c_grid.spacing_mm.max()) <= 1:
        return []
    return [
        f"Lesion {lesion.id} ({millilitres(lesion.volume_ml)}) lies between the centres of the T1c's "
        f"{round(thickness_mm, 1):g} mm slices, so the DICOM segmentation and the radiotherapy contours lack it."
        for lesion in findings.lesions
        if lesion.outlined and is_between_slices(study, lesion.voxels)
    ]


def _slicing(study: Study, sequence: Sequence) -> Slicing:
    return Slicing(study.spacing_mm[sequence]) if sequence in study.spacing_mm else Slicing()


def _slices(slicing: Slicing) -> str:
    thickness = f"{round(slicing.thickness_mm, 1):g} mm"
    return f"{thickness} {slicing.acquired.title.lower()}" if len(slicing.planes) == 1 else thickness
