"""The Help menu, and its windows."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QMessageBox, QTextBrowser, QVBoxLayout, QWidget

from brats_viewer import __version__
from brats_viewer.text import results as results_text
from brats_viewer.ui import theme
from brats_viewer.ui.menus.action import Action, Menu, always
from brats_viewer.ui.panes.mouse import MOUSE_HELP

Shortcuts = dict[str, list[tuple[str, str]]]
"""For each menu, the keys and what they do."""


def help_menu(parent: QWidget, shortcuts: Callable[[], Shortcuts]) -> Menu:
    yield Action("shortcuts", "Keys and mouse", lambda: _show_shortcuts(parent, shortcuts()), ("F1",), always)
    yield Action("about", "About", lambda: _show_about(parent), enabled=always)


def shortcut_sheet(shortcuts: Shortcuts) -> str:
    control = QKeySequence("Ctrl+A").toString(QKeySequence.SequenceFormat.NativeText).removesuffix("A")  # ⌘ on a Mac
    groups = {"Mouse": [(keys.replace("Ctrl+", control), does) for keys, does in MOUSE_HELP], **shortcuts}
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


def _show_shortcuts(parent: QWidget, shortcuts: Shortcuts) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Keys and mouse")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    sheet = QTextBrowser()
    sheet.setHtml(shortcut_sheet(shortcuts))
    QVBoxLayout(dialog).addWidget(sheet)
    dialog.resize(parent.size() * 0.85)
    dialog.show()


def _show_about(parent: QWidget) -> None:
    QMessageBox.about(
        parent,
        "About BraTS Viewer",
        f"BraTS Viewer {__version__}\n\n{results_text.RESEARCH_ONLY}\n\n"
        "Its models were trained on BraTS, UPENN-GBM and UCSF-PDGM data. It works offline and sends nothing anywhere.",
    )
