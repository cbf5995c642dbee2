"""The Model menu's part of the action table, and the model that the window remembers."""

from dataclasses import replace
from typing import TYPE_CHECKING

from brats_viewer.core.errors import InputError
from brats_viewer.segmentation.models.library import AUTO
from brats_viewer.ui.menus.action import Action, Menu, always
from brats_viewer.ui.models.dialog import SETTING, ModelDialog
from brats_viewer.ui.notices import Notice

if TYPE_CHECKING:
    from brats_viewer.ui.window import MainWindow


def model_menu(window: "MainWindow") -> Menu:
    workspace = window.desk.workspace
    _recall_model(window)
    yield Action("run_model", "Run the model again", workspace.run_model, ("Ctrl+R",), lambda: workspace.can_edit)
    yield Action(
        "choose_model",
        "Segmentation models…",
        lambda: ModelDialog(window, workspace, window.settings).open(),
        (),
        always,
    )


def _recall_model(window: "MainWindow") -> None:
    """Unless one was named on the command line."""
    workspace, remembered = window.desk.workspace, window.settings.text(SETTING, AUTO)
    if workspace.options.model == AUTO != remembered:
        try:
            workspace.options = replace(workspace.options, model=remembered)
        except InputError:
            window.settings.set_text(SETTING, AUTO)
            text = f"The model '{remembered}' is no longer installed, so the default outlines from now on."
            workspace.notices.show("model", Notice(text, "caution"))
