"""Finish a series: mark it, give it the UIDs that its content earns, name what it replaces, and encode it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from io import BytesIO

from pydicom import dcmread
from pydicom.dataset import Dataset

from brats_viewer import __version__
from brats_viewer.case.results import Results
from brats_viewer.export.dicom import codes
from brats_viewer.export.dicom.kinds import ObjectKind
from brats_viewer.export.dicom.source import item
from brats_viewer.export.dicom.versions import Lineage, Version, derived_uid

_WITH_NUMBERS = (ObjectKind.MEASUREMENTS, ObjectKind.DIAMETERS, ObjectKind.REPORT)
_TIMED = ("InstanceCreation", "Series", "Content", "StructureSet")


@dataclass(frozen=True)
class EncodedSeries:
    """`files` are whole DICOM files. `replaces` are the earlier versions, oldest first."""

    files: list[bytes]
    version: Version
    replaces: Sequence[Version]


def is_signed(kind: ObjectKind, results: Results) -> bool:
    """Whether a sign-off covers that `kind` of object. One from 0.2.0 covers the outline, but not the numbers."""
    return results.numbers_are_signed if kind in _WITH_NUMBERS else results.snapshot.sign_off is not None


def encoded_series(
    kind: ObjectKind, objects: Sequence[Dataset], results: Results, lineage: Lineage, document_digest: str = ""
) -> EncodedSeries:
    """`objects` are the series' content, made from `results`. `lineage` tells whether it is new, or a correction.

    An archive keeps the first object that it gets under a UID, so the UIDs follow from the very bytes, less the times.
    `document_digest` stands for an encapsulated document, which holds the time at which it was made.
    """
    digest, drafts = hashlib.sha256(document_digest.encode()), []
    for number, made in enumerate(objects, 1):
        made.SeriesNumber, made.InstanceNumber = kind.series_number, number
        made.SeriesDescription = _description(kind, results, 1)
        made.SoftwareVersions = [__version__, *filter(None, [results.snapshot.segmentation.model_sha256])]
        _set_time(made, datetime(2000, 1, 1))
        for equipment in made.get("ContributingEquipmentSequence", ()):
            equipment.pop("ContributionDateTime", None)
        drafts.append(_encoded(made))
        if document_digest:
            del made.EncapsulatedDocument, made.EncapsulatedDocumentLength
        digest.update(_encoded(made) if document_digest else drafts[-1])

    series_uid, replaces, time = lineage.place_of(kind, digest.hexdigest())
    time, files = time or datetime.now().astimezone().isoformat(timespec="seconds"), []
    for number, draft in enumerate(drafts, 1):
        made = dcmread(BytesIO(draft))  # what is not touched stays encoded
        made.SeriesInstanceUID, made.SOPInstanceUID = series_uid, derived_uid(series_uid, number)
        made.file_meta.MediaStorageSOPInstanceUID = made.SOPInstanceUID
        made.SeriesDescription = _description(kind, results, len(replaces) + 1)
        _set_time(made, datetime.fromisoformat(time))
        if replaces:
            _name_predecessors(made, kind, replaces)
        files.append(_encoded(made))
    version = Version(time, kind.series_number, series_uid, str(made.SOPClassUID), derived_uid(series_uid, 1))
    return EncodedSeries(files, version, replaces)


def _description(kind: ObjectKind, results: Results, version: int) -> str:
    """Most viewers show nothing else of a series, so it holds all that a reader must know."""
    marks = ["at least"] if results.volumes.at_least and kind in (ObjectKind.MEASUREMENTS, ObjectKind.DIAMETERS) else []
    marks += ["signed" if is_signed(kind, results) else "PRELIMINARY", "research only"]
    return f"{kind.subject}{f' v{version}' if version > 1 else ''} ({', '.join(marks)})"


def _set_time(made: Dataset, time: datetime) -> None:
    for start in _TIMED:
        if start == "Series" or f"{start}Date" in made:
            setattr(made, f"{start}Date", f"{time:%Y%m%d}")
            setattr(made, f"{start}Time", f"{time:%H%M%S}")


def _name_predecessors(made: Dataset, kind: ObjectKind, replaces: Sequence[Version]) -> None:
    """All of them where DICOM allows it, since an archive may not have had the last."""

    def instance(version: Version) -> Dataset:
        return item(ReferencedSOPClassUID=version.class_uid, ReferencedSOPInstanceUID=version.uid)

    if kind in _WITH_NUMBERS:
        series = [item(SeriesInstanceUID=each.series_uid, ReferencedSOPSequence=[instance(each)]) for each in replaces]
        made.PredecessorDocumentsSequence = [
            item(StudyInstanceUID=made.StudyInstanceUID, ReferencedSeriesSequence=series)
        ]
    elif kind is ObjectKind.RTSTRUCT:
        made.PredecessorStructureSetSequence = [instance(replaces[-1])]
    else:
        made.RelatedSeriesSequence = [
            item(
                StudyInstanceUID=made.StudyInstanceUID,
                SeriesInstanceUID=each.series_uid,
                PurposeOfReferenceCodeSequence=[codes.concept(codes.REPLACED_SERIES)],
            )
            for each in replaces
        ]


def _encoded(dataset: Dataset) -> bytes:
    stream = BytesIO()
    dataset.save_as(stream, enforce_file_format=True)
    return stream.getvalue()
