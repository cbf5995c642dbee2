"""The Measure menu's part of the action table."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.lesion_edits import NO_LESION_EDITS
from brats_viewer.export.tables import values_csv
from brats_viewer.features import remote
from brats_viewer.features.extract import Features
from brats_viewer.features.lesions import editing
from brats_viewer.features.lesions.findings import Findings
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.export_dialogs import ExportDialogs
from brats_viewer.ui.menus.action import SEPARATOR, Action, Menu
from brats_viewer.ui.panel.side_panel import SidePanel
from brats_viewer.ui.workspace import Workspace


def measure_menu(desk: Desk, panel: Callable[[], SidePanel], exports: ExportDialogs) -> Menu:
    """`panel` is asked for late, since its buttons are built from these actions."""

    workspace = desk.workspace

    def findings() -> Findings:
        return workspace.results.findings or Findings()

    def add_lesion() -> None:
        desk.take_tool("diameters")
        desk.view.set(adding_lesion=True)
        workspace.notices.told.emit("Drag the new lesion's long diameter, and then the one across it.")

    def is_outlined() -> bool:
        return not workspace.is_blank

    yield Action("recompute", "Recompute", workspace.results.now, ("F5",), is_outlined)
    yield Action(
        "add_lesion",
        "Add a lesion by its diameters",
        add_lesion,
        enabled=lambda: workspace.can_edit and findings().slicing,
    )
    yield Action(
        "automatic_diameters",
        "Restore all automatic diameters",
        lambda: workspace.edit_lesions(lambda edits: editing.without_lines(edits, findings().lesions)),
        enabled=lambda: workspace.can_edit and any(lesion.by_reader for lesion in findings().lesions),
    )
    yield Action(
        "automatic_lesions",
        "Restore the automatic lesions and targets",
        lambda: workspace.edit_lesions(lambda _: NO_LESION_EDITS),
        enabled=lambda: workspace.can_edit and workspace.case and workspace.case.lesion_edits != NO_LESION_EDITS,
    )
    yield SEPARATOR
    yield Action("find_feature", "Find a feature", lambda: panel().find_feature(), ("Ctrl+F",))
    yield Action(
        "copy_features",
        "Copy the selected or listed features",
        lambda: panel().features.copy(),
        ("Ctrl+C",),
        lambda: is_outlined() and workspace.results.is_current,
    )
    yield Action(
        "export_listed",
        "Export the listed features as CSV…",
        lambda: _export_features(workspace, exports, list(panel().features.names)),
        (),
        is_outlined,
    )
    yield Action(
        "pyradiomics",
        "Run a pyradiomics parameter file…",
        lambda: _run_pyradiomics(panel(), workspace, exports),
        enabled=lambda: is_outlined() and not workspace.activity.running,
    )


def _export_features(workspace: Workspace, exports: ExportDialogs, names: list[str]) -> None:
    def table(snapshot: Snapshot) -> bytes:
        results = workspace.results.compute(snapshot)
        return values_csv(snapshot.study, {name: results.value_of(name) for name in names})

    exports.file("features", ".csv", table)


def _run_pyradiomics(parent: QWidget, workspace: Workspace, exports: ExportDialogs) -> None:
    """The mask is locked until the values are ready, so they are of the mask that is shown."""
    case = workspace.case
    path, _ = QFileDialog.getOpenFileName(parent, "pyradiomics parameter file", "", "Parameters (*.yaml *.yml *.json)")
    if not path or case is None or workspace.case is not case:
        return
    workspace.end_stroke()
    study, labels = replace(case.study, label_maps=()), case.mask.copy()  # an open zip cannot be sent to a process

    def offer(values: Features) -> None:
        exports.file("features_pyradiomics", ".csv", lambda _: values_csv(study, values))

    workspace.activity.start(
        "Running pyradiomics",
        lambda progress: workspace.worker.call(remote.run_pyradiomics, study, labels, Path(path), progress=progress),
        offer,
        workspace.notices.show_error,
    )
