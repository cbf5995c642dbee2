"""The PACS menu. Its dialogs, and the network's libraries, are imported on first use."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QDialog, QWidget

from brats_viewer.core.errors import InputError, describe
from brats_viewer.pacs import cache
from brats_viewer.pacs.search import RemoteStudy
from brats_viewer.pacs.server import Server
from brats_viewer.pacs.server_list import list_servers
from brats_viewer.ui.menus.action import SEPARATOR, Action, Menu, always
from brats_viewer.ui.notices import Notice
from brats_viewer.ui.opener import Opener
from brats_viewer.ui.pacs.server_box import ServerBox
from brats_viewer.ui.pacs.task_bar import until_quitting
from brats_viewer.ui.settings import Settings
from brats_viewer.ui.workspace import Workspace
from brats_viewer.workflows.from_pacs import as_remote, trim_cache, unlinked_priors

_PRIORS, _CACHE = "priors on the PACS", "PACS cache"
_MOST_DATES = 4


class Pacs:
    """`add_prior` takes the folder of a study that is to be compared with the open one. `dialog` is the one shown."""

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        opener: Opener,
        settings: Settings,
        add_prior: Callable[[Path], None],
    ) -> None:
        self.dialog: QDialog | None = None
        self._window, self._workspace, self._opener, self._settings = window, workspace, opener, settings
        self._add_prior = add_prior
        self._opening: tuple[Server, Path] | None = None
        workspace.case_changed.connect(self._offer_priors)

    def menu(self) -> Menu:
        workspace = self._workspace

        def is_dicom() -> bool:
            return workspace.case is not None and workspace.case.study.dicom is not None

        def can_send() -> bool:
            return is_dicom() and not (workspace.is_blank or workspace.activity.running)

        yield Action("pacs_open", "Open from the PACS…", self.search, ("Ctrl+Shift+F",), always)
        yield Action("pacs_priors", "This patient’s earlier studies…", self.choose_prior, enabled=is_dicom)
        yield Action("pacs_send", "Send to the PACS…", self.send, ("Ctrl+Shift+E",), can_send)
        yield SEPARATOR
        yield Action("pacs_servers", "Servers…", self.set_up, enabled=always)

    def set_up(self) -> QDialog:
        from brats_viewer.ui.pacs.servers import ServersDialog

        return self._show(ServersDialog(self._window, self._workspace))

    def search(self) -> None:
        from brats_viewer.ui.pacs.browser import Browser

        def open_fetched(server: Server, folder: Path) -> None:
            self._opening = (server, folder)
            self._opener.open(folder)

        if servers := self._servers("search", self.search):
            browser = Browser(self._window, self._workspace, servers)
            browser.fetched.connect(open_fetched)
            self._show(browser)

    def choose_prior(self) -> None:
        from brats_viewer.ui.pacs.browser import Browser

        def compare(_: Server, folder: Path) -> None:
            if self._workspace.case is case:
                self._workspace.notices.remove(_PRIORS)
                self._add_prior(folder)
                self._trim_cache()

        if (case := self._workspace.case) and (
            servers := self._servers("search", self.choose_prior, case.study.folder)
        ):
            browser = Browser(self._window, self._workspace, servers, as_remote(case.study))
            browser.fetched.connect(compare)
            self._show(browser)

    def send(self) -> None:
        from brats_viewer.ui.pacs.sending import SendDialog

        if (case := self._workspace.case) and (servers := self._servers("send", self.send, case.study.folder)):
            self._workspace.end_stroke()
            self._show(SendDialog(self._window, self._workspace, case.snapshot(), servers))

    def _servers(self, purpose: str, then: Callable[[], None], folder: Path | None = None) -> ServerBox | None:
        """With none set up, the user does that first, and `then` follows. The source of `folder` is preferred."""
        try:
            servers, source = list_servers(), folder and cache.source_of(folder)
        except InputError as error:
            self._workspace.notices.show_error(error)
            return None
        if not servers:
            self.set_up().finished.connect(lambda: then() if list_servers() else None)
            return None
        return ServerBox(servers, self._settings, purpose, source.server if source else "")

    def _show(self, dialog: QDialog) -> QDialog:
        self.dialog = dialog
        dialog.finished.connect(lambda: setattr(self, "dialog", None) if self.dialog is dialog else None)
        dialog.open()
        return dialog

    def _offer_priors(self) -> None:
        """Only for a study that has just been fetched: nothing else that is opened causes any traffic."""
        workspace, case = self._workspace, self._workspace.case
        workspace.notices.remove(_PRIORS)
        if not (case and case.study.dicom and self._opening and case.study.folder == self._opening[1]):
            return
        server, study, key, self._opening = self._opening[0], as_remote(case.study), workspace.case_key, None

        def offer(priors: list[RemoteStudy]) -> None:
            if days := list(dict.fromkeys(str(prior.date) for prior in priors)):
                listed = ", ".join(days[:_MOST_DATES]) + (" and earlier" if len(days) > _MOST_DATES else "")
                text = f"{server.name} has earlier MRI of this patient, from {listed}."
                show(Notice(text, "information", (("Compare…", self.choose_prior),)))

        def show(notice: Notice) -> None:
            if workspace.case is case:
                workspace.notices.show(_PRIORS, notice)

        workspace.jobs.start(
            until_quitting(workspace, lambda progress: unlinked_priors(server, study, key, progress)),
            offer,
            lambda error: show(Notice(f"Earlier studies could not be looked for. {describe(error)}", "caution")),
        )
        self._trim_cache()

    def _trim_cache(self) -> None:
        notices = self._workspace.notices

        def tell(excess_gb: float) -> None:
            notices.remove(_CACHE)
            if excess_gb >= 0.05:
                text = f"The cache of fetched studies is {excess_gb:.1f} GB over its limit. {cache.WHAT_STAYS}"
                notices.show(_CACHE, Notice(text, "information", (("Settings…", self.set_up),)))

        self._workspace.jobs.start(lambda _: trim_cache(), tell, lambda error: notices.show_error(error, topic=_CACHE))
