"""Every export, as the window and the command line ask for it."""

import gzip
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from brats_viewer.case.results import Results, compute_results
from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.errors import InputError
from brats_viewer.core.label_schemes import OWN_SCHEME, LabelScheme
from brats_viewer.core.study import Study
from brats_viewer.export import folder
from brats_viewer.export.anonymous import deidentified
from brats_viewer.export.dicom.kinds import USUAL_KINDS, ObjectKind, check_dicom
from brats_viewer.export.dicom.versions import NO_LINEAGE, Lineage, Version, record_exported
from brats_viewer.export.meshes import PARTS, mesh_files
from brats_viewer.export.nifti import mask_nifti, mask_nifti_on_t1c
from brats_viewer.export.report.pdf import ArchivedReport, pane_png, report_pdf
from brats_viewer.export.report.style import PLAIN_STYLE, ReportStyle
from brats_viewer.export.tables import features_csv, features_json
from brats_viewer.intake.prepare.grid import SIDE_LIMITS_MM
from brats_viewer.runtime.files import check_destinations, write_paths
from brats_viewer.runtime.stopwatch import Stopwatch
from brats_viewer.runtime.worker import Caller, call_here
from brats_viewer.text.findings import IMPRESSION_OUTDATED, OUTDATED, findings_of, is_impression_outdated

_MOST_SLICES = SIDE_LIMITS_MM[1]
_FOLDERS = {
    "out": folder.FILE_NAMES,
    "dicom": folder.DICOM_NAMES,
    "slices": tuple(f"outline_{number:03}.dcm" for number in range(1, _MOST_SLICES + 1)),
    "stl": tuple(f"{part}.stl" for part in PARTS),
}


@dataclass(frozen=True)
class Request:
    """`places` are by kind, as `brats-viewer export` names them. `prefix` starts the file names in a folder."""

    places: dict[str, Path]
    style: ReportStyle = PLAIN_STYLE
    scheme: LabelScheme = OWN_SCHEME
    on_t1c: bool = False
    plane: str | None = None
    sequence: str | None = None
    slice_number: int | None = None
    prefix: str = ""
    margin_mm: float = 0.0

    def paths(self) -> list[Path]:
        """All that it may write. One of them that it does not write is removed, as a leftover of another export."""
        return [
            path
            for kind, place in self.places.items()
            for path in ([place / (self.prefix + name) for name in _FOLDERS[kind]] if kind in _FOLDERS else [place])
        ]

    def check(self, study: Study, inputs: Iterable[Path], overwrite: bool) -> None:
        """What can be refused before any work."""
        if self.places.keys() & {"dicom", "rtstruct", "slices"}:
            check_dicom(study, self.style, self.margin_mm)
        if "nifti" in self.places and not self.places["nifti"].name.lower().endswith((".nii", ".nii.gz")):
            raise InputError(f"{self.places['nifti'].name} has to end in .nii.gz or .nii.")
        if len(set(self.paths())) < len(self.paths()):
            raise InputError("Two of the exports would write the same file. Give each its own place.")
        check_destinations(self.paths(), inputs, overwrite)


@dataclass(frozen=True)
class Export:
    """Pictures and numbers all come from `snapshot`. `lineage_of` gives what its DICOM objects continue."""

    snapshot: Snapshot
    request: Request
    compute: Callable[[Snapshot], Results] = compute_results
    call: Caller = call_here
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    lineage_of: Callable[[Results], Lineage] = field(default=lambda _: NO_LINEAGE)
    _versions: list[Version] = field(default_factory=list, init=False)
    _dicom_notes: list[str] = field(default_factory=list, init=False)

    @cached_property
    def results(self) -> Results:
        results = self.compute(self.snapshot)
        return deidentified(results) if self.request.style.deidentify else results

    def write(self, overwrite: bool) -> list[Path]:
        contents: dict[Path, bytes] = {}
        for kind, place in self.request.places.items():
            if kind in _FOLDERS:
                contents |= {place / (self.request.prefix + name): data for name, data in self._files(kind).items()}
            else:
                contents[place] = self._file(kind, place)
        leftovers = [path for path in self.request.paths() if path not in contents]
        write_paths(contents, self.snapshot.input_files, overwrite, leftovers)
        if self._versions:
            try:
                record_exported(self.snapshot.study, self._versions)
            except InputError as error:
                self._dicom_notes.append(f"A later correction cannot name these objects as replaced. {error}")
        return list(contents)

    def notes(self) -> list[str]:
        """What the reader should know of the files."""
        has_report = self.request.places.keys() & {"out", "pdf", "dicom"}
        outdated = [OUTDATED] if has_report and findings_of(self.results).outdated else []
        outdated += [IMPRESSION_OUTDATED] if has_report and is_impression_outdated(self.results.snapshot) else []
        return [*outdated, *dict.fromkeys(self._dicom_notes)]

    def _objects(self, kinds: Sequence[ObjectKind], report: ArchivedReport | None = None) -> folder.DicomFiles:
        from brats_viewer.export.dicom.objects import dicom_objects  # highdicom is slow to import

        results, request = self.results, self.request
        made = dicom_objects(results, kinds, request.style, request.margin_mm, self.lineage_of(results), report)
        if not made.series:
            raise InputError(" ".join(made.notes))
        self._versions.extend(series.version for series in made.series.values())
        self._dicom_notes.extend(made.notes)
        return made.files

    def _files(self, kind: str) -> dict[str, bytes]:
        if kind == "out":
            make_objects = partial(self._objects, USUAL_KINDS)
            return folder.result_files(self.results, self.request.style, self.stopwatch, make_objects=make_objects)
        if kind == "dicom":
            return folder.dicom_files(self._objects(USUAL_KINDS))
        if kind == "slices":
            return dict(zip(_FOLDERS[kind], self._objects([ObjectKind.SLICES])[ObjectKind.SLICES], strict=False))
        meshes = mesh_files(self.snapshot.study, self.snapshot.labels, self.call)
        if not meshes:
            raise InputError("The mask is empty, so there is no surface to export.")
        return {f"{part}.stl": content for part, content in meshes.items()}

    def _file(self, kind: str, path: Path) -> bytes:
        request = self.request
        if kind == "nifti":
            # Without the results, so that a mask can be rescued whatever else fails.
            mask = (self.snapshot, request.scheme)
            content = (request.on_t1c and mask_nifti_on_t1c(*mask)) or mask_nifti(*mask)
            return content if path.suffix.lower() == ".gz" else gzip.decompress(content)
        if kind == "rtstruct":
            return self._objects([ObjectKind.RTSTRUCT])[ObjectKind.RTSTRUCT][0]
        if kind == "pdf":
            return report_pdf(self.results, request.style)
        if kind == "png":
            return pane_png(self.results, request.plane or "axial", request.sequence, request.slice_number)
        return (features_csv if kind == "csv" else features_json)(self.results)
