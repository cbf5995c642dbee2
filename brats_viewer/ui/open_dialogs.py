"""Ask what to open."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from brats_viewer.ui.opener import Opener
from brats_viewer.ui.worklist.dock import Worklist
from brats_viewer.ui.workspace import Workspace

_VOLUME_FILES = "*.nii *.nii.gz *.hdr *.nrrd *.nhdr *.mha *.mhd"


def choose_patient(parent: QWidget, workspace: Workspace, opener: Opener) -> None:
    case = workspace.case
    start = str(case.study.folder.parent) if case else ""
    if folder := QFileDialog.getExistingDirectory(parent, "Open a patient’s folder", start):
        opener.open(Path(folder))


def choose_patient_file(parent: QWidget, opener: Opener) -> None:
    path, _ = QFileDialog.getOpenFileName(
        parent,
        "Open a patient’s zip, or one of the scans",
        "",
        f"Scans (*.zip *.dcm DICOMDIR {_VOLUME_FILES});;All files (*)",
    )
    if path:
        opener.open(Path(path))


def choose_label_map(parent: QWidget, workspace: Workspace) -> None:
    if case := workspace.case:
        path, _ = QFileDialog.getOpenFileName(
            parent, "Use a label map", str(case.study.folder), f"Label maps ({_VOLUME_FILES} *.dcm);;All files (*)"
        )
        if path and workspace.case is case:
            workspace.use_label_map(Path(path))


def choose_cohort(parent: QWidget, worklist: Worklist) -> None:
    if folder := QFileDialog.getExistingDirectory(parent, "Open a folder with a folder or zip for each patient"):
        worklist.open_cohort(Path(folder))
