"""The mask as a DICOM segmentation object, on the T1c's own slices."""

import highdicom as hd
from pydicom.dataset import Dataset

from brats_viewer import __version__
from brats_viewer.case.results import Results
from brats_viewer.core.dicom_source import DicomSource
from brats_viewer.core.segmentation import Source
from brats_viewer.core.study import Study
from brats_viewer.core.t1c_voxels import labels_on_t1c
from brats_viewer.export.dicom import codes
from brats_viewer.export.dicom.parts import MaskPart, algorithm_name, algorithm_type, parts_of, relabelled
from brats_viewer.export.dicom.source import NEW_SERIES, reference_to, source_images, stand_in_uid
from brats_viewer.export.dicom.versions import derived_uid, source_uid
from brats_viewer.render.slices import rgb
from brats_viewer.text.results import RESEARCH_ONLY


def segmentation_object(results: Results) -> tuple[Dataset, list[MaskPart]]:
    """The mask of `results` as a binary segmentation, which more archives take than a label map; and its segments.

    An empty compartment has no segment, unless all are empty.
    """
    study = results.snapshot.study
    assert study.dicom
    labels, parts = labels_on_t1c(study, results.snapshot.labels).T, parts_of(results)
    parts = [part for part in parts if part.region.voxels_in(labels).any()] or parts
    numbers = {part: number for number, part in enumerate(parts, 1)}
    made = hd.seg.Segmentation(
        source_images(study),
        relabelled(labels, numbers),
        "BINARY",
        [_description(number, part, results) for part, number in numbers.items()],
        content_label="GLIOMA",
        content_description=RESEARCH_ONLY,
        **NEW_SERIES,
    )
    # highdicom draws this one at random, which would make the same mask another object each time.
    for dimension in (*made.DimensionOrganizationSequence, *made.DimensionIndexSequence):
        dimension.DimensionOrganizationUID = derived_uid(source_uid(study, "SeriesInstanceUID"), "dimensions")
    _refer_to_the_files(made, study.dicom)
    return made, parts


def tracking_uid(study: Study, region_key: str) -> str:
    """Of a region of the tumour in `study`, whatever its outline is."""
    return derived_uid(study.patient_id, study.fingerprint, region_key)


def _description(number: int, part: MaskPart, results: Results) -> hd.seg.SegmentDescription:
    segmentation, algorithm = results.snapshot.segmentation, None
    if segmentation.source is not Source.NONE:
        family = codes.ARTIFICIAL_INTELLIGENCE if segmentation.source is Source.MODEL else codes.MANUAL_PROCESSING
        parameters = {"model_sha256": segmentation.model_sha256} if segmentation.model_sha256 else None
        algorithm = hd.AlgorithmIdentificationSequence(
            algorithm_name(results), family, __version__, parameters=parameters
        )
    description = hd.seg.SegmentDescription(
        number,
        part.title,
        codes.ABNORMAL_STRUCTURE,
        part.code,
        algorithm_type(results),
        algorithm,
        tracking_uid=tracking_uid(results.snapshot.study, part.region.key),
        tracking_id=part.name,
        anatomic_regions=[codes.BRAIN],
        display_color=hd.color.CIELabColor.from_rgb(*rgb(part.compartment.colour)),
    )
    if part.volume_ml is None:
        description.SegmentDescription = "The scans cannot show it, so its volume is withheld."
    elif part.at_least:
        description.SegmentDescription = "The scans cut the tumour off, so it may reach further."
    return description


def _refer_to_the_files(made: Dataset, source: DicomSource) -> None:
    """Exchange the stand-in UIDs for the real ones. An enhanced file is listed once, and named with its frame."""
    slices = {stand_in_uid(index): each for index, each in enumerate(source.slices)}

    def real(reference: Dataset, with_frame: bool) -> Dataset:
        return Dataset({**reference, **reference_to(slices[reference.ReferencedSOPInstanceUID], with_frame)})

    # The segments of one slice share their item.
    derivations = {id(d): d for groups in made.PerFrameFunctionalGroupsSequence for d in groups.DerivationImageSequence}
    for derivation in derivations.values():
        derivation.SourceImageSequence = [real(item, with_frame=True) for item in derivation.SourceImageSequence]
    series = made.ReferencedSeriesSequence[0]
    files = (real(item, with_frame=False) for item in series.ReferencedInstanceSequence)
    series.ReferencedInstanceSequence = list({item.ReferencedSOPInstanceUID: item for item in files}.values())
    made.SourceImageSequence = series.ReferencedInstanceSequence
