"""Ask for the reader's sign-off."""

from PySide6.QtWidgets import QInputDialog, QWidget

from brats_viewer.core.errors import InputError
from brats_viewer.ui.settings import Settings
from brats_viewer.ui.workspace import Workspace


def sign_off(parent: QWidget, workspace: Workspace, settings: Settings) -> None:
    if (case := workspace.case) is None:
        return
    prompt = "Signing off records that you have reviewed this outline.\nA later change withdraws it.\n\nYour name:"
    reader, accepted = QInputDialog.getText(parent, "Sign off", prompt, text=settings.text("reader"))
    if accepted and workspace.case is case:
        try:
            case.sign(reader)
            settings.set_text("reader", reader.strip())
        except InputError as error:
            workspace.notices.show_error(error)
