"""DICOM objects that continue what went before: earlier exports, what was sent, and the patient's other visits."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from brats_viewer.case.results import Results
from brats_viewer.case.summary import summary_of
from brats_viewer.export.dicom.kinds import ObjectKind, check_dicom
from brats_viewer.export.dicom.versions import FirstSeen, Lineage, earlier_versions
from brats_viewer.export.formats import Export, Request
from brats_viewer.export.report.style import PLAIN_STYLE, ReportStyle
from brats_viewer.response.tracking import track_lesions
from brats_viewer.store.catalogue import find_case, stored_cases
from brats_viewer.store.patients import patient_of
from brats_viewer.store.summaries import stored_summary

if TYPE_CHECKING:
    from brats_viewer.export.dicom.objects import DicomObjects


def chosen_objects(
    results: Results, kinds: Collection[ObjectKind], style: ReportStyle = PLAIN_STYLE, margin_mm: float = 0.0
) -> "DicomObjects":
    """Those `kinds` of object for `results`, to be sent. Nothing is written or recorded.

    `style` is the report's, and `margin_mm` is round the RTSTRUCT's GTV.
    """
    from brats_viewer.export.dicom.objects import dicom_objects  # highdicom is slow to import

    check_dicom(results.snapshot.study, style)
    return dicom_objects(results, kinds, style, margin_mm, lineage_of(results))


def write_rtstruct(results: Results, path: Path | str, *, margin_mm: float = 0.0, overwrite: bool = False) -> list[str]:
    """Write the contours of `results` to the file `path`, with `margin_mm` round the GTV. Returns notes for the reader.

    Raises `InputError` unless the T1c came as DICOM, and for a file that exists unless `overwrite` is set.
    """
    return _write(results, Request({"rtstruct": Path(path).expanduser()}, margin_mm=margin_mm), overwrite)


def write_dicom(
    results: Results,
    folder: Path | str,
    *,
    slices: bool = False,
    style: ReportStyle = PLAIN_STYLE,
    overwrite: bool = False,
) -> list[str]:
    """Write the segmentation, volumes, diameters and report of `results` into `folder`. Returns notes for the reader.

    `slices` adds the colour slices, and `style` is the report's. Raises `InputError` as `write_rtstruct` does.
    """
    kinds = ("dicom", "slices") if slices else ("dicom",)
    return _write(results, Request(dict.fromkeys(kinds, Path(folder).expanduser()), style), overwrite)


def lineage_of(results: Results) -> Lineage:
    """For `results` whose T1c came as DICOM."""
    return Lineage(earlier_versions(results.snapshot.study), _first_seen(results))


def _write(results: Results, request: Request, overwrite: bool) -> list[str]:
    snapshot = results.snapshot
    request.check(snapshot.study, snapshot.input_files, overwrite)
    export = Export(snapshot, request, lambda _: results, lineage_of=lineage_of)
    export.write(overwrite)
    return export.notes()


def _first_seen(results: Results) -> dict[int, FirstSeen]:
    """The lesions that are followed from an earlier linked visit. Of one that has split, only the first part is."""
    key = find_case(results.snapshot.study).key
    if (patient := patient_of(key)) is None:
        return {}
    now = patient.keys.index(key)
    cases = [next((case for case in stored_cases(each) if case.key == each), None) for each in patient.keys[:now]]
    summaries = [summary_of(results) if each == key else stored_summary(each) for each in patient.keys]
    first_seen: dict[int, FirstSeen] = {}
    for track in track_lesions(patient, summaries):
        current = track.appearances[now]
        for case, earlier in zip(cases, track.appearances, strict=False):
            if current and current.parts and earlier and earlier.parts and case and case.owner:
                origin = FirstSeen(case.owner.patient_id, case.fingerprint, earlier.parts[0].id)
                first_seen.setdefault(current.parts[0].id, origin)
    return first_seen
