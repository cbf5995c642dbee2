"""The mask as a DICOM segmentation object, on the T1c's own slices."""

import highdicom as hd
import numpy as np
from pydicom.dataset import Dataset
from pydicom.sr.coding import Code

from brats_viewer import __version__
from brats_viewer.case.results import Results
from brats_viewer.core.dicom_source import MANUFACTURER, DicomSource
from brats_viewer.core.labels import TUMOUR_COMPARTMENTS, Compartment
from brats_viewer.core.segmentation import Source
from brats_viewer.export.dicom.source import new_series, stand_in_uid
from brats_viewer.export.nifti import labels_on_t1c
from brats_viewer.render.slices import rgb

BRAIN = Code("12738006", "SCT", "Brain")
ABNORMAL_STRUCTURE = Code("49755003", "SCT", "Morphologically Abnormal Structure")
_ARTIFICIAL_INTELLIGENCE = Code("123110", "DCM", "Artificial Intelligence")
_MANUAL_PROCESSING = Code("123109", "DCM", "Manual Processing")


def segmentation_object(results: Results, images: list[Dataset]) -> hd.seg.Segmentation:
    """Binary, which more archives take than a label map. An empty compartment has no segment, unless all are empty."""
    study = results.snapshot.study
    assert study.dicom
    labels = labels_on_t1c(study, results.snapshot.labels).T
    compartments = [part for part in Compartment if (labels == part).any()] or list(TUMOUR_COMPARTMENTS)
    numbers = np.zeros(max(Compartment) + 1, np.uint8)
    numbers[compartments] = range(1, len(compartments) + 1)
    kind = algorithm_type(results)
    made = hd.seg.Segmentation(
        images,
        numbers[labels],
        "BINARY",
        [_description(number, compartment, results) for number, compartment in enumerate(compartments, 1)],
        content_label="GLIOMA",
        content_description="Research use only. Not a medical device.",
        **new_series(9001, f"Glioma segmentation ({kind.lower()}, research only)"),
    )
    _refer_to_the_files(made, study.dicom)
    return made


def algorithm_type(results: Results) -> str:
    """How a label map from elsewhere was made is not known, so it claims neither extreme."""
    source = results.snapshot.segmentation.source
    if source is Source.NONE:
        return "MANUAL"
    return "AUTOMATIC" if source is Source.MODEL and not results.corrections.total_ml else "SEMIAUTOMATIC"


def _description(number: int, compartment: Compartment, results: Results) -> hd.seg.SegmentDescription:
    segmentation, algorithm = results.snapshot.segmentation, None
    if segmentation.source is not Source.NONE:
        by_model = segmentation.source is Source.MODEL
        name = (
            segmentation.name.replace("\\", "/").encode("ascii", "replace").decode()
            if by_model
            else "imported label map"
        )
        family = _ARTIFICIAL_INTELLIGENCE if by_model else _MANUAL_PROCESSING
        parameters = {"model_sha256": segmentation.model_sha256} if segmentation.model_sha256 else None
        algorithm = hd.AlgorithmIdentificationSequence(
            f"{MANUFACTURER}: {name}"[:64], family, __version__, parameters=parameters
        )
    return hd.seg.SegmentDescription(
        number,
        compartment.title,
        ABNORMAL_STRUCTURE,
        Code(*compartment.dicom_code),
        algorithm_type(results),
        algorithm,
        tracking_uid=hd.UID(),
        tracking_id=compartment.title,
        anatomic_regions=[BRAIN],
        display_color=hd.color.CIELabColor.from_rgb(*rgb(compartment.colour)),
    )


def _refer_to_the_files(made: Dataset, source: DicomSource) -> None:
    """Exchange the stand-in UIDs for the real ones. An enhanced file is listed once, and named with its frame."""
    slices = {stand_in_uid(index): each for index, each in enumerate(source.slices)}

    def real(reference: Dataset, with_frame: bool) -> Dataset:
        each, item = slices[reference.ReferencedSOPInstanceUID], Dataset(dict(reference.items()))
        item.add_new("ReferencedSOPClassUID", "UI", each.class_uid)
        item.add_new("ReferencedSOPInstanceUID", "UI", each.instance_uid)
        if with_frame and each.frame:
            item.ReferencedFrameNumber = each.frame
        return item

    # The segments of one slice share their item.
    derivations = {id(d): d for groups in made.PerFrameFunctionalGroupsSequence for d in groups.DerivationImageSequence}
    for derivation in derivations.values():
        derivation.SourceImageSequence = [real(item, with_frame=True) for item in derivation.SourceImageSequence]
    series = made.ReferencedSeriesSequence[0]
    files = (real(item, with_frame=False) for item in series.ReferencedInstanceSequence)
    series.ReferencedInstanceSequence = list({item.ReferencedSOPInstanceUID: item for item in files}.values())
    made.SourceImageSequence = series.ReferencedInstanceSequence
