"""The Measure menu's part of the action table."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog

from brats_viewer.case.snapshot import Snapshot
from brats_viewer.export.tables import values_csv
from brats_viewer.features import remote
from brats_viewer.features.extract import Features
from brats_viewer.ui.menus.action import SEPARATOR, Action, Menu
from brats_viewer.ui.menus.export import export_file

if TYPE_CHECKING:
    from brats_viewer.ui.window import MainWindow


def measure_menu(window: "MainWindow") -> Menu:
    workspace = window.desk.workspace

    def is_outlined() -> bool:
        return not workspace.is_blank

    yield Action("recompute", "Recompute", workspace.results.now, ("F5",), is_outlined)
    yield Action(
        "automatic_diameters",
        "Restore all automatic diameters",
        lambda: workspace.enter(drawn_diameters=()),
        enabled=lambda: workspace.can_edit and workspace.case and workspace.case.drawn_diameters,
    )
    yield SEPARATOR
    yield Action("find_feature", "Find a feature", lambda: window.panel.find_feature(), ("Ctrl+F",))
    yield Action(
        "copy_features",
        "Copy the selected or listed features",
        lambda: window.panel.features.copy(),
        ("Ctrl+C",),
        lambda: is_outlined() and workspace.results.is_current,
    )
    yield Action(
        "export_listed", "Export the listed features as CSV…", partial(_export_listed, window), (), is_outlined
    )
    yield Action(
        "pyradiomics",
        "Run a pyradiomics parameter file…",
        partial(_run_pyradiomics, window),
        enabled=lambda: is_outlined() and not workspace.activity.running,
    )


def _export_listed(window: "MainWindow") -> None:
    names, compute = list(window.panel.features.names), window.desk.workspace.results.compute

    def table(snapshot: Snapshot) -> bytes:
        results = compute(snapshot)
        return values_csv(snapshot.study, {name: results.value_of(name) for name in names})

    export_file(window, "features", ".csv", table)


def _run_pyradiomics(window: "MainWindow") -> None:
    """The mask is locked until the values are ready, so they are of the mask that is shown."""
    workspace = window.desk.workspace
    case = workspace.case
    path, _ = QFileDialog.getOpenFileName(window, "pyradiomics parameter file", "", "Parameters (*.yaml *.yml *.json)")
    if not path or case is None or workspace.case is not case:
        return
    workspace.end_stroke()
    study, labels = replace(case.study, label_maps=()), case.mask.copy()  # an open zip cannot be sent to a process

    def offer(values: Features) -> None:
        export_file(window, "features_pyradiomics", ".csv", lambda _: values_csv(study, values))

    workspace.activity.start(
        "Running pyradiomics",
        lambda progress: workspace.worker.call(remote.run_pyradiomics, study, labels, Path(path), progress=progress),
        offer,
        workspace.notices.show_error,
    )
