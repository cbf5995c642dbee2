"""A strip above the images, there only while a tool that has two modes is in hand."""

import math

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QSlider, QToolButton, QWidget

from brats_viewer.editing.threshold import GreyRange
from brats_viewer.render.channels import Channel
from brats_viewer.text.slices import grey_value
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.theme import label
from brats_viewer.ui.tools.modes import MODES, button_of
from brats_viewer.ui.tools.scribbles import Scribbles
from brats_viewer.ui.tools.threshold import ThresholdBrush

SLIDER_STEPS = 300


class ModeStrip(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._mode = desk, ""
        self.usual, self.other, self.clear = (QToolButton() for _ in range(3))
        self.low, self.high = (QSlider(Qt.Orientation.Horizontal) for _ in range(2))
        self._range, self._hint = label(), label("Left drag: the active label. Right drag: outside.", "quiet")
        self._range.setMinimumWidth(self.fontMetrics().horizontalAdvance("T1c − T1 from 00,000 to 00,000"))
        self.clear.setText("Clear the scribbles")
        self.clear.setToolTip("The outline stays as it is (Enter)")
        self._parts: dict[str, list[QWidget]] = {
            "threshold": [label("From", "quiet"), self.low, label("to", "quiet"), self.high, self._range],
            "scribbles": [self._hint, self.clear],
        }
        row = QHBoxLayout(self)
        row.setContentsMargins(6, 2, 6, 2)
        for widget in (self.usual, self.other, *self._parts["threshold"], *self._parts["scribbles"]):
            row.addWidget(widget, 3 * isinstance(widget, QSlider))
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the keys stay with the images
        row.addStretch(1)
        for slider in (self.low, self.high):
            slider.setMaximum(SLIDER_STEPS)
            slider.actionTriggered.connect(lambda _, slider=slider: self._set_range(slider))
        for button in (self.usual, self.other):
            button.setCheckable(True)
        self.usual.clicked.connect(lambda: self._take(MODES[self._mode].button))
        self.other.clicked.connect(lambda: self._take(self._mode))
        self.clear.clicked.connect(self._clear)
        # Its width must never push the window past the screen's edge.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        desk.redraw.connect(self._refresh)
        self.hide()

    def _take(self, name: str) -> None:
        self._desk.take_tool(name)
        self._refresh()

    def _clear(self) -> None:
        self._desk.tool.finish()
        self._desk.schedule_redraw()

    def _refresh(self) -> None:
        view, tool = self._desk.view.now, self._desk.tool
        self._mode = next((name for name, mode in MODES.items() if mode.button == button_of(view.tool)), "")
        self.setVisible(bool(self._mode) and view.channel in self._desk.workspace.channels)
        if self.isHidden():
            return
        mode = MODES[self._mode]
        self.usual.setText(mode.other_title)
        self.other.setText(mode.kind.title)
        self.other.setToolTip(f"{mode.menu_title} ({mode.key})\n{mode.kind.hint}")
        self.usual.setChecked(view.tool != self._mode)
        self.other.setChecked(view.tool == self._mode)
        for name, parts in self._parts.items():
            for part in parts:
                part.setVisible(view.tool == name)
        if isinstance(tool, Scribbles):
            self.clear.setEnabled(bool(tool.scribbles))
        elif isinstance(tool, ThresholdBrush):
            grey_range = tool.range_of(view.channel)
            for slider, value in zip((self.low, self.high), grey_range, strict=True):
                slider.setValue(round(np.interp(value, self._span(), (0, SLIDER_STEPS))))
            self._range.setText(f"{view.channel} {_in_words(grey_range)}")

    def _span(self) -> tuple[float, float]:
        return slider_span(self._desk.workspace.channels[self._desk.view.now.channel])

    def _set_range(self, moved: QSlider) -> None:
        """A slider at its own end sets no limit. One that is moved past the other takes it along."""
        tool, channel, position = self._desk.tool, self._desk.view.now.channel, moved.sliderPosition()
        if isinstance(tool, ThresholdBrush):
            (low, high), value = tool.range_of(channel), float(np.interp(position, (0, SLIDER_STEPS), self._span()))
            if moved is self.low:
                tool.ranges[channel] = GreyRange(value if position else -math.inf, max(high, value))
            else:
                tool.ranges[channel] = GreyRange(min(low, value), value if position < SLIDER_STEPS else math.inf)
            self._desk.schedule_redraw()


def slider_span(channel: Channel) -> tuple[float, float]:
    """The grey values at a slider's two ends."""
    black, white = channel.window
    return black, white + (white - black) / 4


def _in_words(grey_range: GreyRange) -> str:
    ends = zip(("from", "up to"), grey_range, strict=True)
    return " ".join(f"{word} {grey_value(value)}" for word, value in ends if math.isfinite(value)) or "at any value"
