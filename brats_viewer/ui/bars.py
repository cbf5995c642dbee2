"""The tool bars and the status bar."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QProgressBar, QSpinBox, QStatusBar, QToolBar, QToolButton, QWidget

from brats_viewer.core.labels import LABELS, Compartment
from brats_viewer.render.channels import CHANNEL_TITLES
from brats_viewer.text import results as results_text
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.menus.bar import Menus
from brats_viewer.ui.theme import icon, label, styled, swatch
from brats_viewer.ui.view import BRUSH_LIMITS_MM

Style = Qt.ToolButtonStyle
_MESSAGE_MS = 12_000


class _Bar(QToolBar):
    def __init__(self, title: str, menus: Menus) -> None:
        super().__init__(title, movable=False)
        self._actions = menus.actions
        self.setIconSize(QSize(20, 20))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    def add(self, name: str, style: Qt.ToolButtonStyle, text: str | None = None) -> QAction:
        action = self._actions[name]
        action.setIconVisibleInMenu(False)
        if style != Style.ToolButtonTextOnly and action.icon().isNull():
            action.setIcon(icon(name))
        if text:
            action.setIconText(text)
        self.addAction(action)
        button = self.widgetForAction(action)
        assert isinstance(button, QToolButton)
        button.setToolButtonStyle(style)
        return action


class ToolColumn(_Bar):
    def __init__(self, desk: Desk, menus: Menus) -> None:
        super().__init__("Tools", menus)
        styled(self, "tools")
        for name, tool in desk.tools.items():
            action = self.add(name, Style.ToolButtonTextUnderIcon)
            action.setToolTip(f"{action.toolTip()}\n{tool.hint}")


class OptionsBar(_Bar):
    def __init__(self, desk: Desk, menus: Menus) -> None:
        super().__init__("Options", menus)
        self._view = desk.view
        for name in ("open", "undo", "redo", None, "grid", "single", "sequences", None):
            self.add(name, Style.ToolButtonIconOnly) if name else self.addSeparator()
        for title in CHANNEL_TITLES:
            self.add(f"channel_{title}", Style.ToolButtonTextOnly)
        self.addSeparator()
        for compartment in Compartment:
            menus.actions[f"label_{compartment.code}"].setIcon(swatch(compartment.colour))
            self.add(f"label_{compartment.code}", Style.ToolButtonTextBesideIcon, compartment.short_title)

        self.brush_size = QSpinBox(suffix=" mm", minimum=BRUSH_LIMITS_MM[0], maximum=BRUSH_LIMITS_MM[1])
        self.brush_size.setToolTip("Brush diameter (- and +)")
        self.brush_size.setKeyboardTracking(False)
        self.brush_size.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.brush_size.setValue(desk.view.now.brush_mm)
        self.brush_size.valueChanged.connect(lambda size: desk.view.set(brush_mm=size))
        self.addWidget(self.brush_size)
        self.add("in_3d", Style.ToolButtonTextOnly, "3D")
        self._paint_over = self._menu_button(menus.menus["Paint over"])
        self.addSeparator()
        for name, text in (("tumour", "Tumour"), ("next_doubt", "Next doubt"), ("show_changes", "Corrections")):
            self.add(name, Style.ToolButtonTextOnly, text)
        desk.redraw.connect(self._refresh)

    def _menu_button(self, menu: QMenu) -> QToolButton:
        button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        button.setMenu(menu)
        button.setToolTip("Paint over: the labels that editing tools may change")
        self.addWidget(button)
        return button

    def _refresh(self) -> None:
        view = self._view.now
        if not self.brush_size.hasFocus() and self.brush_size.value() != view.brush_mm:  # it would repaint anyway
            self.brush_size.setValue(view.brush_mm)
        limited = len(view.paint_over) < len(LABELS)
        self._paint_over.setText(f"Over: {f'{len(view.paint_over)} of {len(LABELS)}' if limited else 'all'}")


class StatusBar(QStatusBar):
    def __init__(self, desk: Desk, menus: Menus) -> None:
        super().__init__(sizeGripEnabled=False)
        self._activity = desk.workspace.activity
        self.stage, self.progress, self.cancel = label(), QProgressBar(textVisible=False), QToolButton()
        self.progress.setFixedWidth(160)
        menus.actions["cancel"].setIconText("Cancel")
        self.cancel.setDefaultAction(menus.actions["cancel"])
        self._job_parts: list[QWidget] = [self.stage, self.progress, self.cancel]
        for widget in (*self._job_parts, label(f"  {results_text.RESEARCH_ONLY}  ", "quiet")):
            self.addPermanentWidget(widget)
        # The same height with and without a job, or the images would jump under the cursor.
        self.setFixedHeight(self.sizeHint().height())
        desk.workspace.notices.told.connect(lambda text: self.showMessage(text, _MESSAGE_MS))
        desk.workspace.case_changed.connect(self.clearMessage)
        self._activity.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.stage.setText(f"{self._activity.stage}…")
        self.progress.setValue(round(100 * self._activity.fraction))
        for widget in self._job_parts:
            widget.setVisible(self._activity.running)
