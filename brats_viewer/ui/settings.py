"""Preferences that outlast the window. They hold nothing about any patient."""

from typing import Any

from PySide6.QtCore import QByteArray, QSettings

from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.render.channels import CHANNEL_TITLES
from brats_viewer.runtime.paths import data_folder
from brats_viewer.ui.view import BRUSH_LIMITS_MM, OPACITY_LIMITS, Layout, View, ViewState, usual_tiles

FORMAT_VERSION = 1

# What could hide tumour or block the brush unnoticed (hidden labels, "paint over") starts afresh each time.
_REMEMBERED = ("show_crosshair", "outline_only", "opacity", "brush_mm", "layout", "channel")


class Settings:
    def __init__(self) -> None:
        self._file = QSettings(str(data_folder() / "settings.ini"), QSettings.Format.IniFormat)

    def text(self, key: str, default: str = "") -> str:
        return str(self._file.value(key, default))

    def set_text(self, key: str, text: str) -> None:
        self._file.setValue(key, text)

    @property
    def geometry(self) -> QByteArray:
        stored = self._file.value("geometry")
        return stored if isinstance(stored, QByteArray) else QByteArray()

    def restore(self, view: ViewState) -> None:
        defaults = {name: getattr(View(), name) for name in _REMEMBERED} | {"layout": Layout.GRID.value}
        stored: dict[str, Any] = {name: self._file.value(name, value, type(value)) for name, value in defaults.items()}
        layouts = set(Layout) - {Layout.PRIOR}
        stored["layout"] = next((layout for layout in layouts if layout == stored["layout"]), Layout.GRID)
        stored["channel"] = stored["channel"] if stored["channel"] in CHANNEL_TITLES else View().channel
        stored["tiles"] = usual_tiles(self.text("tiles").split("|"))
        stored["plane"] = Plane.__members__.get(self.text("plane"), Plane.AXIAL)
        for name, (least, most) in {"brush_mm": BRUSH_LIMITS_MM, "opacity": OPACITY_LIMITS}.items():
            stored[name] = min(max(stored[name], least), most)
        view.set(**stored)

    def save(self, view: View, geometry: QByteArray) -> None:
        values = {name: getattr(view, name) for name in _REMEMBERED}
        # An added series' title may tell of a patient.
        values["channel"] = view.channel if view.channel in CHANNEL_TITLES else View().channel
        values["tiles"] = "|".join(usual_tiles(view.tiles))
        values |= {"layout": view.layout.value, "plane": view.plane.name, "geometry": geometry}
        for name, value in values.items():
            self._file.setValue(name, value)
        self._file.setValue("format_version", FORMAT_VERSION)
        self._file.sync()
