"""What the reader can do to one lesion."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QMenu, QWidget

from brats_viewer.features.lesions import editing
from brats_viewer.features.lesions.findings import Findings, Lesion
from brats_viewer.text import lesions as lesion_text
from brats_viewer.ui.desk import Desk


def lesion_menu(parent: QWidget, desk: Desk, findings: Findings, lesion: Lesion) -> QMenu:
    workspace, menu = desk.workspace, QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    case = workspace.case

    def rename() -> None:
        name, accepted = QInputDialog.getText(parent, f"Lesion {lesion.id}", "Name:", text=lesion.name)
        if accepted and workspace.case is case:
            workspace.edit_lesions(lambda edits: edits.noting(lesion.id, name=" ".join(name.split())))

    def split() -> None:
        desk.take_tool("diameters")
        desk.view.set(splitting=lesion.id)
        workspace.notices.told.emit(f"Drag a line right across lesion {lesion.id}, where it should be cut in two.")

    def merge(other: Lesion) -> None:
        workspace.edit_lesions(lambda edits: editing.with_merge(edits, lesion, other))

    target = menu.addAction(
        "Target lesion",
        lambda: workspace.edit_lesions(lambda edits: editing.with_target(edits, findings, lesion, not lesion.target)),
    )
    target.setCheckable(True)
    target.setChecked(lesion.target)
    menu.addAction("Rename…", rename)
    menu.addAction("Split with a line", split).setEnabled(lesion.outlined)
    merging = menu.addMenu("Merge with")
    for other in findings.lesions:
        if other.id != lesion.id and other.outlined:
            merging.addAction(f"{other.id}. {lesion_text.title(other)}".replace("&", "&&"), partial(merge, other))
    merging.setEnabled(lesion.outlined and not merging.isEmpty())
    menu.addAction(
        "Restore the automatic diameters" if lesion.outlined else "Remove this lesion",
        lambda: workspace.edit_lesions(lambda edits: editing.without_lines(edits, [lesion])),
    ).setEnabled(lesion.by_reader)
    return menu
