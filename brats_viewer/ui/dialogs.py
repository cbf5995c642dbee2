"""Questions to the user, and what follows from the answers."""

from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QMessageBox, QTextBrowser, QVBoxLayout, QWidget

from brats_viewer import __version__
from brats_viewer.core.errors import InputError
from brats_viewer.store.catalogue import delete_case
from brats_viewer.text import results as results_text
from brats_viewer.ui import theme
from brats_viewer.ui.panes.mouse import MOUSE_HELP

if TYPE_CHECKING:
    from brats_viewer.ui.window import MainWindow

_VOLUME_FILES = "*.nii *.nii.gz *.nrrd *.nhdr *.mha *.mhd"


def confirm(parent: QWidget, question: str, verb: str) -> bool:
    """For what cannot be undone; Cancel is the default."""
    box = QMessageBox(QMessageBox.Icon.Warning, "BraTS Viewer", question, QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    go_on = box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    box.exec()
    box.deleteLater()
    return box.clickedButton() is go_on


def choose_patient(window: "MainWindow") -> None:
    case = window.desk.workspace.case
    start = str(case.study.folder.parent) if case else ""
    if folder := QFileDialog.getExistingDirectory(window, "Open a patient’s folder", start):
        window.opener.open(Path(folder))


def choose_patient_file(window: "MainWindow") -> None:
    path, _ = QFileDialog.getOpenFileName(
        window, "Open a zip or a four-channel file", "", f"Scans (*.zip {_VOLUME_FILES})"
    )
    if path:
        window.opener.open(Path(path))


def choose_label_map(window: "MainWindow") -> None:
    workspace = window.desk.workspace
    if case := workspace.case:
        path, _ = QFileDialog.getOpenFileName(
            window, "Use a label map", str(case.study.folder), f"Label maps ({_VOLUME_FILES} *.dcm);;All files (*)"
        )
        if path and workspace.case is case:
            workspace.use_label_map(Path(path))


def choose_cohort(window: "MainWindow") -> None:
    if folder := QFileDialog.getExistingDirectory(window, "Open a folder with a folder or zip for each patient"):
        window.worklist.open_cohort(Path(folder))


def sign_off(window: "MainWindow") -> None:
    workspace = window.desk.workspace
    if (case := workspace.case) is None:
        return
    prompt = "Signing off records that you have reviewed this outline.\nA later change withdraws it.\n\nYour name:"
    reader, accepted = QInputDialog.getText(window, "Sign off", prompt, text=window.settings.text("reader"))
    if accepted and workspace.case is case:
        try:
            case.sign(reader)
            window.settings.set_text("reader", reader.strip())
        except InputError as error:
            workspace.notices.show_error(error)


def delete_open_case(window: "MainWindow") -> None:
    if case := window.desk.workspace.case:
        delete_stored_case(window, case.study.fingerprint, case.study.patient_id)


def delete_stored_case(window: "MainWindow", fingerprint: str, title: str) -> None:
    question = f"Delete the stored outline, corrections and clinical entries of {title}?\n\nThe scans are not touched."
    if confirm(window, question, "Delete"):
        window.desk.workspace.close_patient()
        try:
            delete_case(fingerprint)
        except InputError as error:
            window.desk.workspace.notices.show_error(error, "Nothing was deleted.")
        window.list_stored_cases()


def shortcut_sheet(window: "MainWindow") -> str:
    groups = {"Mouse": list(MOUSE_HELP), **window.menus.shortcuts()}
    tables = [
        f"<h4>{title}</h4><table>"
        + "".join(
            f'<tr><td width="175" style="color: {theme.ACCENT}">{escape(keys)}</td><td>{escape(does)}</td></tr>'
            for keys, does in rows
        )
        + "</table>"
        for title, rows in groups.items()
    ]
    half = len(tables) // 2
    return f"<table width='100%'><tr><td>{''.join(tables[:half])}</td><td>{''.join(tables[half:])}</td></tr></table>"


def show_shortcuts(window: "MainWindow") -> None:
    dialog = QDialog(window)
    dialog.setWindowTitle("Keys and mouse")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    sheet = QTextBrowser()
    sheet.setHtml(shortcut_sheet(window))
    QVBoxLayout(dialog).addWidget(sheet)
    dialog.resize(window.size() * 0.85)
    dialog.show()


def show_about(window: "MainWindow") -> None:
    QMessageBox.about(
        window,
        "About BraTS Viewer",
        f"BraTS Viewer {__version__}\n\n{results_text.RESEARCH_ONLY}\n\n"
        "Its models were trained on BraTS, UPENN-GBM and UCSF-PDGM data. It works offline and sends nothing anywhere.",
    )
