"""Every export, as the window and the command line ask for it."""

import gzip
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from brats_viewer.case.results import Results, compute_results
from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.errors import InputError
from brats_viewer.core.label_schemes import OWN_SCHEME, LabelScheme
from brats_viewer.core.study import Study
from brats_viewer.export import folder
from brats_viewer.export.anonymous import deidentified
from brats_viewer.export.meshes import PARTS, mesh_files
from brats_viewer.export.nifti import mask_nifti, mask_nifti_on_t1c
from brats_viewer.export.report.pdf import dicom_report_pdf, pane_png, report_pdf
from brats_viewer.export.report.style import PLAIN_STYLE, ReportStyle
from brats_viewer.export.tables import features_csv, features_json
from brats_viewer.runtime.files import check_destinations, write_paths
from brats_viewer.runtime.stopwatch import Stopwatch
from brats_viewer.runtime.worker import Caller, call_here
from brats_viewer.text.findings import OUTDATED, findings_of

_FOLDERS = {"out": folder.FILE_NAMES, "dicom": folder.DICOM_NAMES, "stl": tuple(f"{part}.stl" for part in PARTS)}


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

    def paths(self) -> list[Path]:
        """All that it may write. One of them that it does not write is removed, as a leftover of another export."""
        return [
            path
            for kind, place in self.places.items()
            for path in ([place / (self.prefix + name) for name in _FOLDERS[kind]] if kind in _FOLDERS else [place])
        ]

    def check(self, study: Study, inputs: Iterable[Path], overwrite: bool) -> None:
        """What can be refused before any work."""
        if "dicom" in self.places:
            folder.check_dicom(study, self.style)
        if "nifti" in self.places and not self.places["nifti"].name.lower().endswith((".nii", ".nii.gz")):
            raise InputError(f"{self.places['nifti'].name} has to end in .nii.gz or .nii.")
        if len(set(self.paths())) < len(self.paths()):
            raise InputError("Two of the exports would write the same file. Give each its own place.")
        check_destinations(self.paths(), inputs, overwrite)


@dataclass(frozen=True)
class Export:
    """Pictures and numbers all come from `snapshot`."""

    snapshot: Snapshot
    request: Request
    compute: Callable[[Snapshot], Results] = compute_results
    call: Caller = call_here
    stopwatch: Stopwatch = field(default_factory=Stopwatch)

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
        return list(contents)

    def notes(self) -> list[str]:
        """What the reader should know of the files."""
        has_report = self.request.places.keys() & {"out", "pdf", "dicom"}
        return [OUTDATED] if has_report and findings_of(self.results).outdated else []

    def _files(self, kind: str) -> dict[str, bytes]:
        style = self.request.style
        if kind == "out":
            return folder.result_files(self.results, style, self.stopwatch)
        if kind == "dicom":
            return folder.dicom_files(self.results, style, dicom_report_pdf(self.results, style))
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
        if kind == "pdf":
            return report_pdf(self.results, request.style)
        if kind == "png":
            return pane_png(self.results, request.plane or "axial", request.sequence, request.slice_number)
        return (features_csv if kind == "csv" else features_json)(self.results)
