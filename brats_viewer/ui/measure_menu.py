"""The Measure menu's part of the action table."""

from typing import TYPE_CHECKING

from brats_viewer.ui.action import SEPARATOR, Action, Menu

if TYPE_CHECKING:
    from brats_viewer.ui.window import MainWindow


def measure_menu(window: "MainWindow") -> Menu:
    workspace = window.desk.workspace

    def is_outlined() -> bool:
        return not workspace.is_blank

    yield Action("recompute", "Recompute", workspace.results.now, ("F5",), is_outlined)
    yield Action(
        "automatic_diameters",
        "Restore all automatic diameters",
        lambda: workspace.enter(drawn_diameters=()),
        enabled=lambda: workspace.can_edit and workspace.case and workspace.case.drawn_diameters,
    )
    yield SEPARATOR
    yield Action("find_feature", "Find a feature", lambda: window.panel.find_feature(), ("Ctrl+F",))
    yield Action(
        "copy_features",
        "Copy the selected or listed features",
        lambda: window.panel.features.copy(),
        ("Ctrl+C",),
        lambda: is_outlined() and workspace.results.is_current,
    )
    yield Action("export_listed", "Export the listed features as CSV…", lambda: None, enabled=is_outlined)
