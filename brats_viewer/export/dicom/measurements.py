"""The segments' volumes as a TID 1500 measurement report."""

import highdicom as hd
from pydicom.dataset import Dataset

from brats_viewer.case.results import Results
from brats_viewer.core.labels import Region
from brats_viewer.export.dicom import codes
from brats_viewer.export.dicom.parts import MaskPart, parts_of
from brats_viewer.export.dicom.segmentation import tracking_uid
from brats_viewer.export.dicom.structured_report import algorithm_of, finding_sites, structured_report
from brats_viewer.export.dicom.versions import source_uid


def volumes_report(
    results: Results, segmentation: Dataset, segments: list[MaskPart], institution: str
) -> Dataset | None:
    """The volumes of `results`, which are those of the working grid; None if all of the `segments`' are withheld.

    3D Slicer pairs the groups with the segments of `segmentation` by their order, and takes its columns from the
    first. So each group is one segment's volume, and the volumes that have no segment stand apart.
    `institution` is the verifying reader's.
    """
    study, volumes = results.snapshot.study, results.volumes
    assert study.dicom
    series = hd.sr.SourceSeriesForSegmentation(source_uid(study, "SeriesInstanceUID"))

    def tracking(region: Region, name: str) -> hd.sr.TrackingIdentifier:
        return hd.sr.TrackingIdentifier(tracking_uid(study, region.key), name)

    def volume(volume_ml: float, at_least: bool, of: hd.sr.TrackingIdentifier | None = None) -> hd.sr.Measurement:
        # OHIF's reader fails on a number with nothing under it, so the algorithm stands here and not in the group.
        bound = codes.LOWER_BOUND if at_least else None
        return hd.sr.Measurement(codes.VOLUME, volume_ml, codes.MILLILITRE, None, of, algorithm_of(results), bound)

    groups = [
        hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
            tracking(part.region, part.name),
            referenced_segment=hd.sr.ReferencedSegment(
                segmentation.SOPClassUID, segmentation.SOPInstanceUID, number, source_series=series
            ),
            finding_type=part.code,
            finding_sites=finding_sites(results.findings.location),
            measurements=[volume(part.volume_ml, part.at_least)],
        )
        for number, part in enumerate(segments, 1)
        if part.volume_ml is not None
    ]
    if not groups:
        return None
    others = [
        (part.region, part.name, part.volume_ml, part.at_least) for part in parts_of(results) if part not in segments
    ]
    if volumes.shows(Region.CORE):
        others.append((Region.CORE, Region.CORE.title, volumes.core_ml, volumes.at_least))
        others.append((Region.WHOLE, Region.WHOLE.title, volumes.whole_ml, volumes.at_least))
    derived = [
        volume(ml, at_least, tracking(region, name))[0] for region, name, ml, at_least in others if ml is not None
    ]
    return structured_report(
        results, groups, study.dicom.slices, institution, segmentation=segmentation, derived=derived
    )
