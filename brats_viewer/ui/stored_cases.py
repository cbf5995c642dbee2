"""The stored cases, as the start screen and the File menu list them."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from brats_viewer.core.errors import InputError
from brats_viewer.store.catalogue import StoredCase, delete_case, stored_cases
from brats_viewer.ui import dialogs
from brats_viewer.ui.opener import Opener
from brats_viewer.ui.workspace import Workspace
from brats_viewer.workflows.linking import one_for_each_patient

_RECENT_IN_MENU = 10


class StoredCases(QObject):
    """`listed` carries the cases, the latest first, whenever they have changed."""

    listed = Signal(list)

    def __init__(self, parent: QWidget, workspace: Workspace, opener: Opener) -> None:
        super().__init__(parent)
        self.recent_menu = QMenu("Recent patients", parent)
        self._parent, self._workspace, self._opener = parent, workspace, opener
        self._cases: list[StoredCase] | None = None

    def refresh(self) -> None:
        self._workspace.jobs.start(
            lambda _: one_for_each_patient(stored_cases()), self._show, self._workspace.notices.show_error
        )

    def delete_open_case(self) -> None:
        if case := self._workspace.case:
            self.delete(self._workspace.case_key, case.study.patient_id)

    def delete(self, key: str, title: str) -> None:
        """After asking the user, who knows the case with that `key` by its `title`."""
        what = f"the stored outline, corrections and clinical entries of {title}"
        if dialogs.confirm(self._parent, f"Delete {what}?\n\nThe scans are not touched.", "Delete"):
            self._workspace.close_patient()
            try:
                delete_case(key)
            except InputError as error:
                self._workspace.notices.show_error(error, "Nothing was deleted.")
            self.refresh()

    def _show(self, cases: list[StoredCase]) -> None:
        if cases == self._cases:
            return  # rebuilding an open menu would move it from under the pointer
        self._cases = cases
        self.listed.emit(cases)
        self.recent_menu.clear()
        self.recent_menu.setEnabled(bool(cases))
        for case in cases[:_RECENT_IN_MENU]:
            self.recent_menu.addAction(case.title.replace("&", "&&"), partial(self._opener.open_stored, case))
