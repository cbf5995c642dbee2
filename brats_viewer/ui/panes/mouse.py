"""Turn the mouse on a slice pane into navigation and tool strokes."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent

from brats_viewer.ui.panes.slice_pane import SlicePane
from brats_viewer.ui.tools.base import Pointer, Tool
from brats_viewer.ui.view import Layout

MOUSE_HELP = (
    ("Wheel", "Step a slice"),
    ("Left drag", "The active tool"),
    ("Right drag", "Window and level; with a tool that paints, the right button erases"),
    ("Shift+right drag", "Window and level of the series that is fused in colour"),
    ("Right click", "The pane's menu, unless the tool has a use for it"),
    ("Ctrl+wheel", "Zoom"),
    ("Middle drag, Shift+left drag", "Pan; in 3D, left drag turns"),
    ("Ctrl+left click", "Move the crosshair, with any tool"),
    ("Double click", "Make the pane large, or go back (not while editing)"),
)

Button, Modifier = Qt.MouseButton, Qt.KeyboardModifier
_WHEEL_NOTCH = 120
_CLICK_PIXELS = 4


class _Gesture(NamedTuple):
    """A drag keeps the tool that it began with. Without a tool it pans.

    While it `may_be_click`, the right button has not moved far enough to change the window.
    """

    button: Qt.MouseButton
    tool: Tool | None
    start: Pointer
    may_be_click: bool = False


class PaneMouse(QObject):
    def __init__(self, pane: SlicePane) -> None:
        super().__init__(pane)
        self._pane, self._desk = pane, pane.desk
        self._gesture: _Gesture | None = None
        self._last: tuple[QPointF, Pointer] | None = None
        self._wheel = 0
        self._desk.workspace.case_changed.connect(self._forget)
        pane.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._pane.hover(None)
        if not isinstance(event, QMouseEvent | QWheelEvent):
            return False
        if self._pane.has_picture:
            self._pane.activate()
            self._pane.hover(event.position())
            if isinstance(event, QWheelEvent):
                self._turn_wheel(event)
            elif event.type() == QEvent.Type.MouseMove:
                self._move(event)
            elif event.type() == QEvent.Type.MouseButtonRelease:
                self._release(event)
            else:
                self._press(event)
        elif event.type() == QEvent.Type.MouseButtonRelease and event.button() == Button.RightButton:
            self._pane.menu_requested.emit(self._pane, event.position().toPoint())
        return True

    def _forget(self) -> None:
        self._gesture = self._last = None

    def _turn_wheel(self, event: QWheelEvent) -> None:
        self._pane.setFocus()
        turned, plane = event.angleDelta().y(), self._pane.plane
        if event.modifiers() & Modifier.ControlModifier:
            self._desk.navigator.zoom(
                1.15 ** (turned / _WHEEL_NOTCH), plane, self._pane.pointer(event.position()).point
            )
            return
        # Touchpads send fractions of a notch.
        notches = int((self._wheel + turned) / _WHEEL_NOTCH)
        self._wheel += turned - notches * _WHEEL_NOTCH
        self._desk.navigator.step(notches, self._pane.section)

    def _press(self, event: QMouseEvent) -> None:
        desk, button = self._desk, event.button()
        if self._gesture:
            return
        self._pane.setFocus()
        tool, twice = self._tool_for(event), event.type() == QEvent.Type.MouseButtonDblClick
        is_right = button == Button.RightButton and not _is_control_click(event)
        at = self._pane.pointer(event.position(), secondary=is_right)
        if tool and self._refuses(tool):
            return
        if is_right and event.modifiers() & Modifier.ShiftModifier:
            at = at._replace(channel=self._pane.source.fused_over(at.channel) or at.channel)
        if twice and button == Button.LeftButton and not (tool and tool.edits):
            if self._pane.source.is_open_case:  # the large pane would show the open study in a prior's place
                desk.view.set(channel=self._pane.channel)
                desk.navigator.toggle_large(Layout.SINGLE)
            return
        may_be_click = is_right and not desk.tool.erases
        self._gesture, self._last = _Gesture(button, tool, at, may_be_click), (event.position(), at)
        if tool and not may_be_click:
            tool.double_click(at) if twice else tool.press(at)

    def _refuses(self, tool: Tool) -> bool:
        """Tells the reader why."""
        workspace, reason = self._desk.workspace, self._pane.refusal
        if not tool.edits:
            return False
        if not workspace.can_edit:
            workspace.tell_why_not_editable()
            return True
        if reason:
            workspace.notices.told.emit(reason)
        return bool(reason)

    def _tool_for(self, event: QMouseEvent) -> Tool | None:
        tools, tool = self._desk.tools, self._desk.tool
        if _is_control_click(event):
            return tools["navigate"]
        if event.button() == Button.RightButton:
            return tool if tool.erases and not event.modifiers() & Modifier.ShiftModifier else tools["window"]
        return tool if event.button() == Button.LeftButton and not event.modifiers() & Modifier.ShiftModifier else None

    def _move(self, event: QMouseEvent) -> None:
        gesture = self._gesture
        if gesture is None or self._last is None:
            return
        position, last = self._last
        # A dialog may have taken the release, or a key may have changed the slices under a stroke.
        if not event.buttons() & gesture.button or (gesture.tool and gesture.tool.edits and self._pane.refusal):
            self._end(gesture, last)
            return
        if gesture.may_be_click:
            if (event.position() - position).manhattanLength() < _CLICK_PIXELS:
                return
            self._gesture = gesture._replace(may_be_click=False)
        at = self._pane.pointer(event.position(), secondary=gesture.start.secondary)
        if gesture.start.channel == self._desk.view.now.fused and gesture.tool is self._desk.tools["window"]:
            at = at._replace(channel=gesture.start.channel)
        self._last = (event.position(), at)
        if gesture.tool:
            if at.plane is gesture.start.plane:
                gesture.tool.drag(last, at)
        else:
            self._desk.navigator.pan(tuple(np.subtract(self._pane.pointer(position).point, at.point)))

    def _release(self, event: QMouseEvent) -> None:
        gesture = self._gesture
        if gesture and event.button() == gesture.button:
            self._end(gesture, self._pane.pointer(event.position(), secondary=gesture.start.secondary))
            if gesture.may_be_click:
                self._right_click(gesture.start, event.position())

    def _right_click(self, at: Pointer, position: QPointF) -> None:
        tool = self._desk.tool
        if not tool.takes_right_button:
            self._pane.menu_requested.emit(self._pane, position.toPoint())
        elif not self._refuses(tool):
            tool.press(at)
            tool.release(at)

    def _end(self, gesture: _Gesture, at: Pointer) -> None:
        self._forget()
        if gesture.tool:
            gesture.tool.release(at)


def _is_control_click(event: QMouseEvent) -> bool:
    """macOS turns a click with its Control key, which Qt calls Meta, into one of the right button."""
    if event.button() == Button.RightButton:
        return bool(event.modifiers() & Modifier.MetaModifier)
    return event.button() == Button.LeftButton and bool(event.modifiers() & Modifier.ControlModifier)
