"""The one look: dark and quiet. Widgets choose a style by their `role` property."""

from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from brats_viewer.runtime.paths import RESOURCES

BACKGROUND, SURFACE, FIELD, LINE = "#16181c", "#1e2126", "#2a2e35", "#383d46"
TEXT, QUIET, FAINT, ACCENT, WARNING = "#e3e6ea", "#9ca4b0", "#626a76", "#6cb2f0", "#f2c069"
CROSSHAIR, RULER, UNCERTAINTY = "#7a9fd0a8", "#f4f1a0", "#b77cff"
BRAIN, DIAMETERS, PRIOR = "#7be0a0", "#ffffff", "#d9b8ff"

_STYLE = f"""
QMenuBar, QStatusBar, QToolBar {{ background: {SURFACE}; border: none; }}
QStatusBar::item {{ border: none; }}
QToolBar {{ spacing: 2px; padding: 3px; }}
QToolBar::separator {{ background: {LINE}; width: 1px; height: 1px; margin: 4px 6px; }}
QToolButton {{ border: 1px solid transparent; border-radius: 4px; padding: 3px 5px; }}
QToolButton:hover {{ background: {FIELD}; }}
QToolButton:checked {{ background: #26405a; border-color: #3f6f9e; }}
QToolButton::menu-indicator {{ image: none; }}
QToolBar[role="tools"] QToolButton {{ font-size: 8pt; padding: 2px 0; min-width: 58px; }}
QPushButton {{ background: {FIELD}; border: 1px solid {LINE}; border-radius: 4px; padding: 4px 12px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {ACCENT}; }}
QPushButton[role="primary"]:enabled {{ background: #2b5f91; border-color: #3f7ab3; }}
QPushButton[role="flat"] {{ background: transparent; padding: 0 8px; }}
QLineEdit {{ background: {FIELD}; border: 1px solid {LINE}; border-radius: 3px; padding: 2px 4px; }}
QLineEdit:focus {{ border-color: {ACCENT}; }}
QProgressBar {{ background: {FIELD}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {ACCENT}; border-radius: 3px; }}
QProgressBar::chunk:disabled {{ background: {FAINT}; }}
QTableView {{ background: transparent; alternate-background-color: {SURFACE}; border: none; }}
QTreeView {{ background: {SURFACE}; border: none; }}
[role="lesion"] {{ background: {SURFACE}; border: none; padding: 0; }}
[role="lesion"]:hover, [role="lesion"]:focus {{ background: {FIELD}; }}
QHeaderView::section {{ background: {BACKGROUND}; color: {QUIET}; border: none; border-bottom: 1px solid {LINE}; }}
QCheckBox::indicator:unchecked, QTreeView::indicator:unchecked {{
    background: {FIELD}; border: 1px solid {FAINT}; border-radius: 2px;
}}
QScrollBar:vertical {{ background: transparent; width: 8px; }}
QScrollBar::handle:vertical {{ background: {LINE}; border-radius: 4px; min-height: 30px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: transparent; }}
QToolTip {{ background: {FIELD}; color: {TEXT}; border: 1px solid {LINE}; }}
[role="title"] {{ font-size: 20pt; font-weight: 600; }}
[role="headline"] {{ font-size: 11pt; font-weight: 600; }}
[role="strong"] {{ font-weight: 600; }}
[role="heading"] {{ color: {ACCENT}; font-weight: 600; qproperty-indent: 0; padding-top: 8px; }}
[role="quiet"] {{ color: {QUIET}; }}
[role="small"] {{ color: {QUIET}; font-size: 8pt; }}
[role="warning"] {{ color: {WARNING}; }}
QLabel:disabled {{ color: {FAINT}; }}
[role="sections"] {{ border: none; border-bottom: 1px solid {LINE}; }}
[role="prior"] {{ background: {PRIOR}; }}
[role="prior banner"] {{ color: black; font-weight: 600; }}
[role="current"] {{ background: #26405a; }}
[role="current banner"] {{ color: {TEXT}; font-weight: 600; }}
QToolButton[role="visit"] {{ border-color: {LINE}; padding: 0 3px; }}
QToolButton[role="prior visit"] {{ border-color: {PRIOR}; color: {PRIOR}; padding: 0 3px; }}
QToolButton[role="lesion"], QToolButton[role="new lesion"] {{ font-weight: 600; padding: 0; margin-left: -4px; }}
QToolButton[role="new lesion"] {{ color: {WARNING}; }}
QToolButton[role="match"] {{ color: {QUIET}; padding: 0; }}
QScrollBar[role="slim"] {{ background: transparent; height: 6px; }}
QScrollBar[role="slim"]::handle {{ background: {FAINT}; border-radius: 3px; min-width: 30px; }}
QScrollBar[role="slim"]::add-line, QScrollBar[role="slim"]::sub-line {{ width: 0; }}
[role="drop"] {{ border: 2px dashed {LINE}; border-radius: 10px; }}
[role="information"] {{ background: #1f3245; }}
[role="caution"] {{ background: #4a3a14; }}
[role="error"] {{ background: #55252a; }}
"""

W = TypeVar("W", bound=QWidget)


def apply_theme(application: QApplication) -> None:
    application.setStyle("Fusion")
    for font in (RESOURCES / "fonts").glob("*.ttf"):
        QFontDatabase.addApplicationFont(str(font))
    application.setFont(QFont("Open Sans", 9))
    palette = QPalette(QColor(FIELD), QColor(BACKGROUND))
    role = QPalette.ColorRole
    colours = {role.Base: FIELD, role.Highlight: "#2b5f91", role.HighlightedText: TEXT, role.PlaceholderText: FAINT}
    for part, colour in colours.items():
        palette.setColor(part, QColor(colour))
    for part in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(part, QColor(TEXT))
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor(FAINT))
    application.setPalette(palette)
    application.setStyleSheet(_STYLE)


def styled(widget: W, role: str) -> W:
    widget.setProperty("role", role)
    return widget


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Plain text always, since Qt would read a name like <b> as markup."""
    widget = styled(QLabel(text), role)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    return widget


def icon(name: str) -> QIcon:
    return QIcon(str(RESOURCES / "icons" / f"{name}.svg"))


def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(8, 8, 32, 32, 7, 7)
    return QIcon(pixmap)
