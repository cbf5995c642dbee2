"""Turn the mouse on a slice pane into navigation and tool strokes."""

import math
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
    ("Right drag, Ctrl+wheel", "Zoom; with an editing tool the right button erases"),
    ("Middle drag, Shift+left drag", "Pan; in 3D, left drag turns"),
    ("Ctrl+left click", "Move the crosshair, with any tool"),
    ("Double click", "Make the pane large, or go back (not while editing)"),
)

Button, Modifier = Qt.MouseButton, Qt.KeyboardModifier
_WHEEL_NOTCH = 120


class _Gesture(NamedTuple):
    """A drag keeps the tool that it began with. Without a tool it pans or zooms."""

    button: Qt.MouseButton
    tool: Tool | None
    start: Pointer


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
        if self._pane.channel in self._desk.workspace.channels:
            self._desk.view.set(plane=self._pane.plane)
            self._pane.hover(event.position())
            if isinstance(event, QWheelEvent):
                self._turn_wheel(event)
            elif event.type() == QEvent.Type.MouseMove:
                self._move(event)
            elif event.type() == QEvent.Type.MouseButtonRelease:
                self._release(event)
            else:
                self._press(event)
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
        self._desk.navigator.step(notches, plane)

    def _press(self, event: QMouseEvent) -> None:
        desk, button = self._desk, event.button()
        if self._gesture:
            return
        self._pane.setFocus()
        at = self._pane.pointer(event.position(), secondary=button == Button.RightButton)
        tool, twice = self._tool_for(event), event.type() == QEvent.Type.MouseButtonDblClick
        if tool and tool.edits and not desk.workspace.can_edit:
            reason = "this patient is view only" if desk.workspace.read_only else "a job is running"
            desk.workspace.notices.told.emit(f"The outline cannot be edited while {reason}.")
        elif twice and button == Button.LeftButton and not (tool and tool.edits):
            desk.view.set(channel=self._pane.channel)
            desk.navigator.toggle_large(Layout.SINGLE)
        else:
            self._gesture, self._last = _Gesture(button, tool, at), (event.position(), at)
            if tool:
                tool.double_click(at) if twice else tool.press(at)

    def _tool_for(self, event: QMouseEvent) -> Tool | None:
        if event.button() == Button.RightButton:
            return self._desk.tool if self._desk.tool.takes_right_button else None
        if event.button() != Button.LeftButton or event.modifiers() & Modifier.ShiftModifier:
            return None
        return self._desk.tools["navigate"] if event.modifiers() & Modifier.ControlModifier else self._desk.tool

    def _move(self, event: QMouseEvent) -> None:
        gesture = self._gesture
        if gesture is None or self._last is None:
            return
        position, last = self._last
        if not event.buttons() & gesture.button:  # a dialog took the release
            self._end(gesture, last)
            return
        at = self._pane.pointer(event.position(), secondary=gesture.start.secondary)
        self._last = (event.position(), at)
        if gesture.tool:
            if at.plane is gesture.start.plane:
                gesture.tool.drag(last, at)
        elif gesture.button == Button.RightButton:
            self._desk.navigator.zoom(
                math.exp((position.y() - event.position().y()) / 150), at.plane, gesture.start.point
            )
        else:
            self._desk.navigator.pan(tuple(np.subtract(self._pane.pointer(position).point, at.point)))

    def _release(self, event: QMouseEvent) -> None:
        if self._gesture and event.button() == self._gesture.button:
            self._end(self._gesture, self._pane.pointer(event.position(), secondary=self._gesture.start.secondary))

    def _end(self, gesture: _Gesture, at: Pointer) -> None:
        self._forget()
        if gesture.tool:
            gesture.tool.release(at)
