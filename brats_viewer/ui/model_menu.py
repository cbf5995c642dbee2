"""The Model menu's part of the action table."""

from typing import TYPE_CHECKING

from brats_viewer.ui.action import Action, Menu

if TYPE_CHECKING:
    from brats_viewer.ui.window import MainWindow


def model_menu(window: "MainWindow") -> Menu:
    workspace = window.desk.workspace
    yield Action("run_model", "Run the model again", workspace.run_model, ("Ctrl+R",), lambda: workspace.can_edit)
