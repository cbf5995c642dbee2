"""The exports in the File menu, and asking where they go."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QBuffer
from PySide6.QtWidgets import QFileDialog, QWidget

from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.label_schemes import OWN_SCHEME, SCHEMES
from brats_viewer.export.report.style import chosen_style
from brats_viewer.ui.menus.action import Action, Menu
from brats_viewer.ui.view import Layout

if TYPE_CHECKING:
    from brats_viewer.ui.window import MainWindow


class Destination(NamedTuple):
    """`overwrite` is set when the file dialog has asked about replacing this very file."""

    path: Path
    overwrite: bool
    filter: str


def export_menu(window: "MainWindow") -> Menu:
    workspace = window.desk.workspace

    def is_outlined() -> bool:
        return workspace.case is not None and (workspace.activity.running or not workspace.is_blank)

    def other(name: str, title: str, run: Callable[[], object], enabled: Callable[[], object] = is_outlined) -> Action:
        return Action(f"export_{name}", title, run, enabled=enabled, submenu="Other exports")

    yield Action("export_report", "Export PDF report…", partial(export_report, window), ("Ctrl+E",), is_outlined)
    yield Action("export_mask", "Export mask as NIfTI…", partial(_export_mask, window), ("Ctrl+M",), is_outlined)
    yield other("deidentified", "De-identified PDF report…", partial(export_report, window, deidentify=True))
    yield other(
        "dicom",
        "DICOM segmentation, measurements and report…",
        partial(_export_folder, window, "dicom", "DICOM objects"),
        lambda: workspace.case and workspace.case.study.dicom and is_outlined(),
    )
    yield other("mask_on_t1c", "Mask on the T1c’s own grid…", partial(_export_mask, window, on_t1c=True))
    for kind in ("csv", "json"):
        yield other(kind, f"Features as {kind.upper()}…", partial(_export_features, window, kind))
    yield other("stl", "Meshes as STL…", partial(_export_folder, window, "stl", "meshes"))
    yield other(
        "pane", "The active pane as PNG…", lambda: _export_pane(window, _active_pane(window)), lambda: workspace.case
    )
    yield other(
        "3d",
        "The 3D view as PNG…",
        lambda: _export_pane(window, window.panes.volume),
        lambda: workspace.case and window.desk.view.now.layout in (Layout.GRID, Layout.VOLUME),
    )
    yield other("all", "All result files…", partial(_export_folder, window, "out", "results"))


def export_report(window: "MainWindow", deidentify: bool = False) -> bool:
    """Returns whether the export was begun."""
    if where := _ask_for_file(window, "report", ".pdf", stem="deidentified" if deidentify else None):
        window.exporter.export("pdf", where.path, where.overwrite, style=chosen_style(deidentify=deidentify))
    return where is not None


def export_file(window: "MainWindow", what: str, extension: str, make: Callable[[Snapshot], bytes]) -> None:
    """Ask where to put the `what`, and write what `make` gives on a job's thread."""
    if where := _ask_for_file(window, what, extension):
        window.exporter.save(where.path, where.overwrite, make)


def _export_mask(window: "MainWindow", on_t1c: bool = False) -> None:
    schemes = {f"{scheme.description} (*.nii.gz)": scheme for scheme in SCHEMES.values()}
    if where := _ask_for_file(window, "segmentation_t1c" if on_t1c else "segmentation", ".nii.gz", ";;".join(schemes)):
        scheme = schemes.get(where.filter, OWN_SCHEME)
        window.exporter.export("nifti", where.path, where.overwrite, scheme=scheme, on_t1c=on_t1c)


def _export_features(window: "MainWindow", kind: str) -> None:
    if where := _ask_for_file(window, "features", f".{kind}"):
        window.exporter.export(kind, where.path, where.overwrite)


def _active_pane(window: "MainWindow") -> QWidget:
    view, panes = window.desk.view.now, window.panes
    return {Layout.VOLUME: panes.volume, Layout.SEQUENCES: panes}.get(view.layout, panes.planes[view.plane])


def _export_pane(window: "MainWindow", pane: QWidget) -> None:
    if pane is window.panes.volume and not window.panes.volume.is_current:
        window.desk.workspace.notices.told.emit("The 3D view is not drawn yet, so it was not exported.")
        return
    picture = pane.grab().toImage()

    def encoded(_: Snapshot) -> bytes:
        buffer = QBuffer()
        picture.save(buffer, "PNG")  # type: ignore[call-overload]  # the stub asks for bytes, which fail
        return bytes(buffer.data().data())

    export_file(window, "picture", ".png", encoded)


def _export_folder(window: "MainWindow", kind: str, what: str) -> None:
    case = window.desk.workspace.case
    chosen = QFileDialog.getExistingDirectory(window, f"Export the {what} into a folder", str(window.export_folder))
    if chosen and window.desk.workspace.case is case:
        window.export_folder = Path(chosen)
        window.exporter.export(kind, Path(chosen), False, style=chosen_style(), prefix=f"{_stem(window)}_")


def _ask_for_file(
    window: "MainWindow", what: str, extension: str, filters: str = "", stem: str | None = None
) -> Destination | None:
    case = window.desk.workspace.case
    suggestion = window.export_folder / f"{stem or _stem(window)}_{what}{extension}"
    title = f"Export the {what.replace('_', ' ')}"
    chosen, chosen_filter = QFileDialog.getSaveFileName(window, title, str(suggestion), filters or f"*{extension}")
    if not chosen or window.desk.workspace.case is not case:
        return None
    path = Path(chosen if chosen.lower().endswith(extension) else chosen.removesuffix(".nii") + extension)
    window.export_folder = path.parent
    return Destination(path, path == Path(chosen) and path.exists(), chosen_filter)


def _stem(window: "MainWindow") -> str:
    """An id from a header may hold slashes."""
    case = window.desk.workspace.case
    return re.sub(r"[^\w-]+", "_", case.study.patient_id)[:60] if case else ""
