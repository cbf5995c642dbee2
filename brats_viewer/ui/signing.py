"""Ask for the reader's sign-off."""

from functools import partial

from PySide6.QtWidgets import QInputDialog, QWidget

from brats_viewer.case.results import Results
from brats_viewer.core.errors import InputError
from brats_viewer.text.findings import IMPRESSION_OUTDATED, is_impression_outdated, with_impression
from brats_viewer.ui import dialogs
from brats_viewer.ui.settings import Settings
from brats_viewer.ui.workspace import Workspace


def sign_off(parent: QWidget, workspace: Workspace, settings: Settings) -> None:
    if (case := workspace.case) is None:
        return
    if is_impression_outdated(case.snapshot()):
        impression = case.remarks.impression
        question = f"{IMPRESSION_OUTDATED}\n\n“{impression}”"
        if not dialogs.confirm(parent, question, "It holds") or workspace.case is not case:
            return
        workspace.enter(remarks=with_impression(case.snapshot(), impression))
    prompt = (
        "Signing off records that you have reviewed this outline, and keeps its volumes and diameters.\n"
        "The case is then locked. Unlocking and changing it withdraws the sign-off.\n\nYour name:"
    )
    reader, accepted = QInputDialog.getText(parent, "Sign off", prompt, text=settings.text("reader"))

    def sign(results: Results) -> None:
        try:
            case.sign(reader, results)
            settings.set_text("reader", reader.strip())
        except InputError as error:
            workspace.notices.show_error(error)

    def measured(results: Results) -> None:
        if case.is_current(results):
            sign(results)
        else:
            workspace.notices.show_error(InputError("The case changed meanwhile."), "It was not signed off.")

    if not accepted or workspace.case is not case:
        return
    if workspace.results.is_current and workspace.results.latest:
        sign(workspace.results.latest)
    else:
        measure = partial(workspace.results.compute, case.snapshot())
        workspace.activity.start("Measuring what is signed", measure, measured, workspace.notices.show_error)
