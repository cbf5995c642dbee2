"""Bring a label map that was made elsewhere onto a study."""

import re
from pathlib import Path

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import bounding_box, grown
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.geometry.volume import Volume
from brats_viewer.core.label_schemes import OWN_SCHEME, SCHEMES, LabelScheme
from brats_viewer.core.labels import Compartment
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.core.study import Sequence, Study
from brats_viewer.intake.entries import Entry, file_on_disk
from brats_viewer.intake.formats import EXTENSION, open_volume_file
from brats_viewer.intake.identify.naming import POST_TREATMENT_ID
from brats_viewer.intake.image import Image

_SCHEME_IN_NAME = {
    "brats2024": POST_TREATMENT_ID,
    "brats2023": r"brats-(gli|ssa)-\d+-0\d\d",
    "brats2021": r"brats(20)?(1[789]|2[01])_|upenn-gbm|ucsf-pdgm",
    "decathlon": r"^brats_\d{3}\b",
    "brats2015": r"vsd\.brain",
}


class AmbiguousLabels(InputError):
    """Several schemes fit the file and read it differently, so the user has to choose."""

    def __init__(self, name: str, schemes: list[LabelScheme]) -> None:
        choices = "; ".join(f"{scheme.name} ({scheme.description})" for scheme in schemes)
        super().__init__(f"The label scheme of {name} cannot be told. Choose one with --labels: {choices}.")
        self.schemes = schemes


def load_label_map(path: Entry | str, study: Study, scheme_name: str | None = None) -> Segmentation:
    """Align the file with `study` by world position, and settle its scheme unless `scheme_name` gives it."""
    if scheme_name is not None and scheme_name not in SCHEMES:
        raise InputError(f"The label scheme '{scheme_name}' is not one of {', '.join(SCHEMES)}.")
    path = Path(path).expanduser() if isinstance(path, str | Path) else path
    if path.is_file() and not EXTENSION.search(path.name):
        from brats_viewer.intake.label_maps.dicom_seg import read_segmentation

        file, scheme_name = read_segmentation(path, study.dicom), OWN_SCHEME.name
    else:
        file = open_volume_file(path).read()
    stored = file.volume.array
    tumour = stored[stored != 0]
    present = np.unique(np.rint(tumour))
    if tumour.size and (np.abs(tumour - np.rint(tumour)).max() > 0.01 or present[0] < 0 or present[-1] > 4):
        raise InputError(f"{path.name} is not a tumour label map: it holds values other than 0, 1, 2, 3 and 4.")
    used = [int(value) for value in present if value]
    whole_numbers = (np.rint(stored) if stored.dtype.kind == "f" else stored).astype(np.uint8)
    values = np.ascontiguousarray(Volume(whole_numbers, file.volume.affine).on(study.grid, labels=True))
    _check_inside(file, whole_numbers, values, study)

    if scheme_name is None:
        scheme = _settle_scheme(file, values, used, study)
    else:
        scheme = SCHEMES[scheme_name]
        if foreign := [value for value in used if not scheme.covers(value)]:
            raise InputError(f"{path.name} holds the label {foreign[0]}, which is not in {scheme.description}.")
    notes = () if scheme is OWN_SCHEME else (f"The label map was read as {scheme.description}.",)
    labels = Packed.of(_translate(values, scheme))
    return Segmentation(
        Source.FILE,
        path.name,
        labels,
        notes=notes,
        path=file_on_disk(path).resolve(),
        post_treatment=scheme.post_treatment,
    )


def _translate(values: np.ndarray, scheme: LabelScheme) -> np.ndarray:
    return np.array([label or 0 for label in scheme.meanings], np.uint8)[values]


def _check_inside(file: Image, stored: np.ndarray, values: np.ndarray, study: Study) -> None:
    labelled = values != 0
    expected_mm3 = np.count_nonzero(stored) * file.stored_grid.voxel_mm3
    on_tissue = np.count_nonzero(study.brain[labelled])
    if on_tissue < 0.5 * expected_mm3:
        raise InputError(
            f"{file.name} lies outside the patient's brain, or mostly so. Check that it belongs to these scans."
        )


def _settle_scheme(file: Image, values: np.ndarray, used: list[int], study: Study) -> LabelScheme:
    """Narrow the schemes by the file's name, then the images, then the patient's name, until the rest agree."""
    possible = [scheme for scheme in SCHEMES.values() if all(map(scheme.covers, used))]
    tagged = [scheme for scheme in possible if scheme.tag in file.description]
    if named := tagged or [scheme for scheme in possible if _named_in(file.name, scheme)]:
        return named[0]
    brightness, exposure = _appearance(values, study)
    plausible = [scheme for scheme in possible if not _is_contradicted(scheme, brightness, exposure)]
    confirmed = [scheme for scheme in plausible if _is_confirmed(scheme, brightness)]
    # A lone label 1 is as likely to be a binary mask of the whole tumour.
    as_patient = [scheme for scheme in confirmed or plausible if _named_in(study.patient_id, scheme) and used != [1]]
    is_brats = any(
        _named_in(study.patient_id, scheme) for scheme in SCHEMES.values() if scheme.name.startswith("brats")
    )
    as_any_brats = [scheme for scheme in confirmed if is_brats and scheme.name.startswith("brats")]
    for narrowed in (possible, plausible, confirmed, as_patient, as_any_brats):
        if len({tuple(scheme.meanings[value] for value in used) for scheme in narrowed}) == 1:
            return narrowed[0]
    raise AmbiguousLabels(file.name, possible)


def _named_in(name: str, scheme: LabelScheme) -> bool:
    return scheme.name in _SCHEME_IN_NAME and bool(re.search(_SCHEME_IN_NAME[scheme.name], name, re.IGNORECASE))


def _appearance(values: np.ndarray, study: Study) -> tuple[dict[int, float], dict[int, float]]:
    """By label: its mean on T1c in the brain's deviations, and the share of it that lies on the tumour's surface."""
    from scipy import ndimage

    box, t1c = bounding_box(values), study.scans.get(Sequence.T1C)
    if box is None or t1c is None:
        return {}, {}
    box = grown(box, 1, values.shape)
    surface = ndimage.binary_dilation(values[box] == 0)
    regions = {int(value): values[box] == value for value in np.unique(values[box]) if value}
    brightness = {
        value: (t1c.array[box][region].mean() - t1c.mean) / t1c.deviation for value, region in regions.items()
    }
    return brightness, {value: surface[region].mean() for value, region in regions.items()}


def _is_contradicted(scheme: LabelScheme, brightness: dict[int, float], exposure: dict[int, float]) -> bool:
    """A cavity is dark, and necrosis does not surround oedema. Faint enhancement contradicts nothing."""
    exposed = {scheme.meanings[value]: share for value, share in exposure.items()}
    bright_cavity = any(scheme.meanings[value] == 0 and level > -0.75 for value, level in brightness.items())
    return bright_cavity or exposed.get(Compartment.NECROSIS, 0) > 3 * exposed.get(Compartment.OEDEMA, 1)


def _is_confirmed(scheme: LabelScheme, brightness: dict[int, float]) -> bool:
    """It finds oedema, and its enhancing tumour is the brightest label and plainly enhances."""
    if Compartment.OEDEMA not in [scheme.meanings[value] for value in brightness]:
        return False
    brightest = max(brightness, key=brightness.__getitem__)
    return scheme.meanings[brightest] == Compartment.ENHANCING and brightness[brightest] > 1
