"""The Model menu's part of the action table, and the model that the window remembers."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from brats_viewer.core.errors import InputError
from brats_viewer.segmentation.models import AUTO
from brats_viewer.ui.menus.action import Action, Menu, always
from brats_viewer.ui.models.dialog import SETTING, ModelDialog
from brats_viewer.ui.notices import Notice
from brats_viewer.ui.settings import Settings
from brats_viewer.ui.workspace import Workspace


def model_menu(parent: QWidget, workspace: Workspace, settings: Settings) -> Menu:
    _recall_model(workspace, settings)
    yield Action("run_model", "Run the model again", workspace.run_model, ("Ctrl+R",), lambda: workspace.can_edit)
    yield Action(
        "choose_model",
        "Segmentation models…",
        lambda: ModelDialog(parent, workspace, settings).open(),
        (),
        always,
    )


def _recall_model(workspace: Workspace, settings: Settings) -> None:
    """Unless one was named on the command line."""
    remembered = settings.text(SETTING, AUTO)
    if workspace.options.model == AUTO != remembered:
        try:
            workspace.options = replace(workspace.options, model=remembered)
        except InputError:
            settings.set_text(SETTING, AUTO)
            text = f"The model '{remembered}' is no longer installed, so the default outlines from now on."
            workspace.notices.show("model", Notice(text, "caution"))
