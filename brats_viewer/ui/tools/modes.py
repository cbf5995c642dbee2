"""The tools' other modes. They have keys of their own, but share a button in the tool bar."""

from typing import NamedTuple

from brats_viewer.ui.tools.base import Tool
from brats_viewer.ui.tools.scribbles import Scribbles
from brats_viewer.ui.tools.threshold import ThresholdBrush


class ToolMode(NamedTuple):
    """`button` names the tool whose mode it is, and `other_title` is what that tool does in its usual mode."""

    kind: type[Tool]
    button: str
    other_title: str
    menu_title: str
    key: str


MODES = {
    "threshold": ToolMode(ThresholdBrush, "adaptive", "Edges", "Threshold brush", "H"),
    "scribbles": ToolMode(Scribbles, "smart", "Click", "Grow from scribbles", "Y"),
}


def button_of(tool: str) -> str:
    """The name of the tool whose button stands for the tool or mode `tool`."""
    return MODES[tool].button if tool in MODES else tool
