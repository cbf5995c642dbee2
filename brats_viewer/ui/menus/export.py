"""The exports in the File menu."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QBuffer
from PySide6.QtWidgets import QWidget

from brats_viewer.case.snapshot import Snapshot
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.export_dialogs import ExportDialogs
from brats_viewer.ui.menus.action import Action, Menu
from brats_viewer.ui.panes.grid import PaneGrid
from brats_viewer.ui.view import Layout


def export_menu(desk: Desk, exports: ExportDialogs, panes: PaneGrid) -> Menu:
    workspace = desk.workspace

    def is_outlined() -> bool:
        return workspace.case is not None and (workspace.activity.running or not workspace.is_blank)

    def is_outlined_dicom() -> bool:
        return bool(workspace.case and workspace.case.study.dicom and is_outlined())

    def other(name: str, title: str, run: Callable[[], object], enabled: Callable[[], object] = is_outlined) -> Action:
        return Action(f"export_{name}", title, run, enabled=enabled, submenu="Other exports")

    def export_pane(pane: QWidget) -> None:
        if pane is panes.volume and not panes.volume.is_current:
            workspace.notices.told.emit("The 3D view is not drawn yet, so it was not exported.")
        else:
            _export_picture(exports, pane)

    yield Action("export_report", "Export PDF report…", exports.report, ("Ctrl+E",), is_outlined)
    yield Action("export_mask", "Export mask as NIfTI…", exports.mask, ("Ctrl+M",), is_outlined)
    yield other("deidentified", "De-identified PDF report…", partial(exports.report, deidentify=True))
    objects, slices = partial(exports.folder, "dicom", "DICOM objects"), partial(exports.folder, "slices", "slices")
    yield other("dicom", "DICOM segmentation, measurements and report…", objects, is_outlined_dicom)
    yield other("rtstruct", "Contours for radiotherapy (RTSTRUCT)…", exports.contours, is_outlined_dicom)
    yield other("slices", "DICOM colour slices with the outline…", slices, is_outlined_dicom)
    yield other("mask_on_t1c", "Mask on the T1c’s own grid…", partial(exports.mask, on_t1c=True))
    for kind in ("csv", "json"):
        yield other(kind, f"Features as {kind.upper()}…", partial(exports.features, kind))
    yield other("stl", "Meshes as STL…", partial(exports.folder, "stl", "meshes"))
    yield other(
        "pane", "The active pane as PNG…", lambda: export_pane(_active_pane(desk, panes)), lambda: workspace.case
    )
    yield other(
        "3d",
        "The 3D view as PNG…",
        lambda: export_pane(panes.volume),
        lambda: workspace.case and desk.view.now.layout in (Layout.GRID, Layout.VOLUME),
    )
    yield other("all", "All result files…", partial(exports.folder, "out", "results"))


def _active_pane(desk: Desk, panes: PaneGrid) -> QWidget:
    view = desk.view.now
    whole = {Layout.VOLUME: panes.volume, Layout.SEQUENCES: panes, Layout.PRIOR: panes.with_prior}
    return whole.get(view.layout, panes.planes[view.plane])


def _export_picture(exports: ExportDialogs, pane: QWidget) -> None:
    picture = pane.grab().toImage()

    def encoded(_: Snapshot) -> bytes:
        buffer = QBuffer()
        picture.save(buffer, "PNG")  # type: ignore[call-overload]  # the stub asks for bytes, which fail
        return bytes(buffer.data().data())

    exports.file("picture", ".png", encoded)
