"""What the two TID 1500 measurement reports share."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import highdicom as hd
from pydicom.dataset import Dataset

from brats_viewer import __version__
from brats_viewer.case.results import Results
from brats_viewer.core.dicom_source import MANUFACTURER, SourceSlice
from brats_viewer.export.dicom import codes
from brats_viewer.export.dicom.parts import algorithm_name
from brats_viewer.export.dicom.source import NEW_SERIES, item, source_header
from brats_viewer.export.dicom.versions import derived_uid
from brats_viewer.features.atlas.location import Location

Group = hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations | hd.sr.MeasurementsAndQualitativeEvaluations


def structured_report(
    results: Results,
    groups: Sequence[Group],
    slices: Iterable[SourceSlice],
    institution: str,
    *,
    segmentation: Dataset | None = None,
    derived: Sequence[Dataset] = (),
    in_3d: bool = False,
) -> Dataset:
    """A report of the measurement `groups`, which is verified if the numbers of `results` are the signed ones.

    `slices` of the T1c make up its image library, and `institution` is the verifying reader's. `segmentation` is the
    one that the groups refer to, `derived` are measurements over several groups, and `in_3d` allows SCOORD3D.
    """
    header = source_header(results.snapshot.study)
    files = {each.instance_uid: each.class_uid for each in slices}
    images = [Dataset({**header, **item(SOPInstanceUID=uid, SOPClassUID=kind)}) for uid, kind in files.items()]
    device = hd.sr.DeviceObserverIdentifyingAttributes(derived_uid(), name=MANUFACTURER)
    observer = hd.sr.ObserverContext(codes.concept(codes.DEVICE), device)
    content = hd.sr.MeasurementReport(
        hd.sr.ObservationContext(observer_device_context=observer), codes.PROCEDURE, groups
    )
    sections = content[0].ContentSequence
    sections.insert(len(sections) - 1, _image_library(files))
    if derived:
        sections.append(_container(codes.DERIVED_MEASUREMENTS, derived))

    sign_off = results.snapshot.sign_off if results.numbers_are_signed else None
    reader = _one_value(sign_off.reader).replace("^", " ").replace("=", " ") + "^" if sign_off else None
    made = (hd.sr.Comprehensive3DSR if in_3d else hd.sr.ComprehensiveSR)(
        [*images, *([segmentation] if segmentation else [])],
        content,
        is_complete=True,
        is_final=bool(sign_off),
        is_verified=bool(sign_off),
        verifying_observer_name=reader,
        verifying_organization=(_one_value(institution) or "Not given") if sign_off else None,
        **NEW_SERIES,
    )
    if sign_off:
        (verifier,) = made.VerifyingObserverSequence
        verifier.VerificationDateTime = f"{datetime.fromisoformat(sign_off.time):%Y%m%d%H%M%S%z}"
    return made


def algorithm_of(results: Results) -> hd.sr.AlgorithmIdentification:
    """What outlined the mask of `results`, with the model's hash."""
    sha256 = results.snapshot.segmentation.model_sha256
    parameters = [f"model_sha256={sha256}"] if sha256 else None
    return hd.sr.AlgorithmIdentification(algorithm_name(results), __version__, parameters)


def finding_sites(location: Location | None) -> list[hd.sr.FindingSite]:
    """The brain, with the side of `location` where it has one."""
    return [hd.sr.FindingSite(codes.BRAIN, codes.SIDES.get(location.side) if location else None)]


def _image_library(class_uids: dict[str, str]) -> Dataset:
    """OHIF's reader needs one. highdicom's own describes every image at length, and takes only classic files."""
    entries = [
        hd.sr.ImageContentItem(codes.SOURCE, kind, uid, None, None, "CONTAINS") for uid, kind in class_uids.items()
    ]
    return _container(codes.IMAGE_LIBRARY, [_container(codes.IMAGE_LIBRARY_GROUP, entries)])


def _container(name: codes.Code, items: Sequence[Dataset]) -> hd.sr.ContainerContentItem:
    container = hd.sr.ContainerContentItem(name, relationship_type="CONTAINS")
    container.ContentSequence = hd.sr.ContentSequence(items)  # type: ignore[arg-type]
    return container


def _one_value(text: str) -> str:
    """As DICOM's short strings allow it: on one line, with no backslash, and in 63 bytes."""
    return " ".join(text.replace("\\", " ").split()).encode(errors="replace")[:63].decode(errors="ignore")
