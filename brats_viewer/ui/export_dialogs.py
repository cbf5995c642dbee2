"""Ask where an export goes, and start it."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QDir
from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.label_schemes import OWN_SCHEME, SCHEMES
from brats_viewer.export.dicom.kinds import MOST_MARGIN_MM
from brats_viewer.export.report.style import chosen_style
from brats_viewer.ui.exporting import Exporter
from brats_viewer.ui.workspace import Workspace

_MARGIN_QUESTION = """The contours are unapproved. The GTV is the tumour core with any cavity.
A margin stays inside the brain, but crosses the falx, the tentorium and the ventricles.

Margin round the GTV in mm, or 0 for none:"""


class _Destination(NamedTuple):
    """`overwrite` is set when the file dialog has asked about replacing this very file."""

    path: Path
    overwrite: bool
    filter: str


class ExportDialogs:
    """Each starts in the folder that was chosen last."""

    def __init__(self, parent: QWidget, workspace: Workspace, exporter: Exporter) -> None:
        self._parent, self._workspace, self._exporter = parent, workspace, exporter
        self._folder = Path(QDir.homePath())

    def report(self, deidentify: bool = False) -> bool:
        """Returns whether the export was begun."""
        if where := self._ask_for_file("report", ".pdf", stem="deidentified" if deidentify else None):
            self._exporter.export("pdf", where.path, where.overwrite, style=chosen_style(deidentify=deidentify))
        return where is not None

    def file(self, what: str, extension: str, make: Callable[[Snapshot], bytes]) -> None:
        """Ask where to put the `what`, and write what `make` gives on a job's thread."""
        if where := self._ask_for_file(what, extension):
            self._exporter.save(where.path, where.overwrite, make)

    def mask(self, on_t1c: bool = False) -> None:
        schemes = {f"{scheme.description} (*.nii.gz)": scheme for scheme in SCHEMES.values()}
        if where := self._ask_for_file("segmentation_t1c" if on_t1c else "segmentation", ".nii.gz", ";;".join(schemes)):
            scheme = schemes.get(where.filter, OWN_SCHEME)
            self._exporter.export("nifti", where.path, where.overwrite, scheme=scheme, on_t1c=on_t1c)

    def features(self, kind: str) -> None:
        if where := self._ask_for_file("features", f".{kind}"):
            self._exporter.export(kind, where.path, where.overwrite)

    def contours(self) -> None:
        """Ask for the margin round the GTV, and then for the RTSTRUCT's file."""
        case = self._workspace.case
        margin_mm, accepted = QInputDialog.getInt(
            self._parent, "Export contours", _MARGIN_QUESTION, 0, 0, MOST_MARGIN_MM
        )
        if accepted and self._workspace.case is case and (where := self._ask_for_file("rtstruct", ".dcm")):
            self._exporter.export("rtstruct", where.path, where.overwrite, margin_mm=margin_mm)

    def folder(self, kind: str, what: str) -> None:
        """For an export of several files. `kind` is that of a `Request`, and `what` names it to the user."""
        case = self._workspace.case
        chosen = QFileDialog.getExistingDirectory(self._parent, f"Export the {what} into a folder", str(self._folder))
        if chosen and self._workspace.case is case:
            self._folder = Path(chosen)
            self._exporter.export(kind, Path(chosen), False, style=chosen_style(), prefix=f"{self._stem()}_")

    def _ask_for_file(
        self, what: str, extension: str, filters: str = "", stem: str | None = None
    ) -> _Destination | None:
        case = self._workspace.case
        suggestion = self._folder / f"{stem or self._stem()}_{what}{extension}"
        title = f"Export the {what.replace('_', ' ')}"
        chosen, chosen_filter = QFileDialog.getSaveFileName(
            self._parent, title, str(suggestion), filters or f"*{extension}"
        )
        if not chosen or self._workspace.case is not case:
            return None
        path = Path(chosen if chosen.lower().endswith(extension) else chosen.removesuffix(".nii") + extension)
        self._folder = path.parent
        return _Destination(path, path == Path(chosen) and path.exists(), chosen_filter)

    def _stem(self) -> str:
        """An id from a header may hold slashes."""
        case = self._workspace.case
        return re.sub(r"[^\w-]+", "_", case.study.patient_id)[:60] if case else ""
