"""Set up and test servers."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from brats_viewer.pacs import cache
from brats_viewer.pacs.search import echo
from brats_viewer.pacs.server import LOGINS, Server
from brats_viewer.pacs.server_list import add_server, list_servers, remove_server
from brats_viewer.runtime.progress import Progress
from brats_viewer.ui import dialogs
from brats_viewer.ui.pacs.task_bar import TaskBar, button
from brats_viewer.ui.theme import icon, label, styled
from brats_viewer.ui.workspace import Workspace
from brats_viewer.workflows.from_pacs import trim_cache

_GET, _MOVE, _WEB = range(3)
_USUAL_PORT, _USUAL_MOVE_PORT = 104, 11112


class ServerForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.name, self.host, self.ae_title, self.own_ae_title, self.url, self.user = (QLineEdit() for _ in range(6))
        self.secret = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.port, self.move_port = QSpinBox(minimum=1, maximum=65535), QSpinBox(minimum=1, maximum=65535)
        self.timeout = QDoubleSpinBox(minimum=1, maximum=3600, decimals=0, suffix=" s")
        self.protocol, self.login = QComboBox(), QComboBox()
        self.protocol.addItems(["DIMSE, fetching by C-GET", "DIMSE, fetching by C-MOVE", "DICOMweb"])
        self.login.addItems(["None", "User and password", "Token"])
        self.tls, self.plain_login = QCheckBox("Encrypt with TLS"), QCheckBox("Allow this login without encryption")
        self.url.setPlaceholderText("https://pacs.example.org/dicom-web")
        self.ca_file = self._file_field("Those that this computer trusts")
        self.certificate_file = self._file_field("Only if the server asks for one")
        self.key_file = self._file_field("Unless it is in the certificate’s file")
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        for title, field in (
            *(("Name", self.name), ("Protocol", self.protocol), ("Host", self.host), ("Port", self.port)),
            *(("Its AE title", self.ae_title), ("This computer’s AE title", self.own_ae_title)),
            *(("This computer’s port", self.move_port), ("", self.tls), ("URL", self.url), ("Login", self.login)),
            *(("User", self.user), ("Password or token", self.secret), ("", self.plain_login)),
            *(("Certificate authority", self.ca_file), ("This computer’s certificate", self.certificate_file)),
            *(("Its key", self.key_file), ("Time-out", self.timeout)),
        ):
            self._form.addRow(title, field)
        for signal in (self.protocol.currentIndexChanged, self.login.currentIndexChanged):
            signal.connect(self._show_rows)
        self.tls.toggled.connect(self._show_rows)
        self.url.textChanged.connect(self._show_rows)
        self.show_server(Server(""))

    def show_server(self, server: Server) -> None:
        for name in (
            "name",
            "host",
            "ae_title",
            "own_ae_title",
            "url",
            "user",
            "ca_file",
            "certificate_file",
            "key_file",
        ):
            getattr(self, name).setText(getattr(server, name))
        self.protocol.setCurrentIndex(_WEB if server.url else _MOVE if server.move_port else _GET)
        self.login.setCurrentIndex(LOGINS.index(server.login))
        self.port.setValue(server.port or _USUAL_PORT)
        self.move_port.setValue(server.move_port or _USUAL_MOVE_PORT)
        self.timeout.setValue(server.timeout_s)
        self.tls.setChecked(server.tls)
        self.plain_login.setChecked(server.plain_login)
        self.secret.clear()
        self.secret.setPlaceholderText("Goes into the system’s keyring" if server.login == "none" else "Unchanged")
        self._show_rows()

    def server(self) -> Server:
        """Of the rows that are shown."""

        def text(field: QLineEdit) -> str:
            return field.text().strip() if self._form.isRowVisible(field) else ""

        def number(field: QSpinBox) -> int:
            return field.value() if self._form.isRowVisible(field) else 0

        def file(field: QLineEdit) -> str:
            return str(Path(text(field)).expanduser().absolute()) if text(field) else ""

        is_web = self.protocol.currentIndex() == _WEB
        return Server(
            name=text(self.name),
            host=text(self.host),
            port=number(self.port),
            ae_title=text(self.ae_title),
            own_ae_title=self.own_ae_title.text().strip(),
            move_port=number(self.move_port),
            tls=self.tls.isChecked() and not is_web,
            url=text(self.url).rstrip("/"),
            login=LOGINS[self.login.currentIndex()] if is_web else "none",
            user=text(self.user),
            plain_login=self.plain_login.isChecked() and self._form.isRowVisible(self.plain_login),
            ca_file=file(self.ca_file),
            certificate_file=file(self.certificate_file),
            key_file=file(self.key_file),
            timeout_s=self.timeout.value(),
        )

    def _show_rows(self) -> None:
        is_web, login = self.protocol.currentIndex() == _WEB, LOGINS[self.login.currentIndex()]
        is_encrypted = not self.url.text().strip().startswith("http://") if is_web else self.tls.isChecked()
        shown: list[tuple[bool, tuple[QWidget, ...]]] = [
            (not is_web, (self.host, self.port, self.ae_title, self.own_ae_title, self.tls)),
            (self.protocol.currentIndex() == _MOVE, (self.move_port,)),
            (is_web, (self.url, self.login)),
            (is_web and login == "password", (self.user,)),
            (is_web and login != "none", (self.secret,)),
            (is_web and login != "none" and not is_encrypted, (self.plain_login,)),
            (is_encrypted, (self.ca_file, self.certificate_file, self.key_file)),
        ]
        for is_shown, fields in sorted(shown, key=lambda each: each[0]):  # hiding comes first, or the dialog grows
            for field in fields:
                self._form.setRowVisible(field, is_shown)

    def _file_field(self, if_empty: str) -> QLineEdit:
        def choose() -> None:
            if chosen := QFileDialog.getOpenFileName(self, "Choose a PEM file", field.text())[0]:
                field.setText(chosen)

        field = QLineEdit(placeholderText=if_empty)
        field.addAction(icon("open"), QLineEdit.ActionPosition.TrailingPosition).triggered.connect(choose)
        return field


class ServersDialog(QDialog):
    """The keyring may ask to be unlocked, so even saving is a job."""

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self.setWindowTitle("PACS servers")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._servers: list[Server] = []
        self.list, self.form, self.task = QListWidget(), ServerForm(), TaskBar(self, workspace)
        self.limit = QDoubleSpinBox(minimum=0, maximum=100_000, decimals=1, suffix=" GB")
        self.limit.setKeyboardTracking(False)
        self._used, self._remove = label(role="quiet"), button("Remove…", self._remove_server)
        self._assemble()
        self.list.currentRowChanged.connect(self._show_current)
        self.limit.valueChanged.connect(self._set_limit)
        self._refresh(None, "")

    def _assemble(self) -> None:
        self.list.setFixedWidth(190)
        left, top, caching, bottom = QVBoxLayout(), QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        left.addWidget(self.list)
        left.addWidget(self._remove)
        top.addLayout(left)
        top.addWidget(self.form, 1, Qt.AlignmentFlag.AlignTop)
        for widget in (label("Keep fetched studies up to"), self.limit, self._used):
            caching.addWidget(widget)
        caching.addStretch()
        caching.addWidget(button("Empty the cache", self._empty_cache))
        bottom.addStretch()
        for made in (button("Test", self._test), styled(button("Save", self._save), "primary")):
            bottom.addWidget(made)
        bottom.addWidget(button("Close", self._close))
        column = QVBoxLayout(self)
        column.addLayout(top, 1)
        column.addLayout(caching)
        column.addWidget(self.task)
        column.addLayout(bottom)
        self.resize(720, 480)

    @property
    def _current(self) -> Server | None:
        return self._servers[self.list.currentRow()] if 0 <= self.list.currentRow() < len(self._servers) else None

    def _refresh(self, name: str | None, message: str) -> None:
        def read(_: Progress) -> tuple[list[Server], float, float]:
            return list_servers(), cache.read_index().limit_gb, cache.used_gb()

        def show(outcome: tuple[list[Server], float, float]) -> None:
            self._servers, limit_gb, used_gb = outcome
            names = [server.name for server in self._servers]
            self.list.clear()
            self.list.addItems([*names, "New server…"])
            self.list.setCurrentRow(names.index(name) if name in names else 0)
            self.limit.blockSignals(True)
            self.limit.setValue(limit_gb)
            self.limit.blockSignals(False)
            self._show_used(used_gb)
            self.task.tell(message)

        self.task.start("Reading the settings", read, show)

    def _show_current(self) -> None:
        self.form.show_server(self._current or Server(""))
        self._remove.setEnabled(self._current is not None)
        self.task.stop()
        self.task.tell("")

    def _show_used(self, used_gb: float) -> None:
        self._used.setText(f"{used_gb:.1f} GB in use")

    def _test(self) -> None:
        server, secret = self.form.server(), self.form.secret.text() or None
        self.task.start("Calling the server", lambda progress: echo(server, secret, progress), self.task.tell)

    def _save(self) -> None:
        server, secret = self.form.server(), self.form.secret.text() or None
        replacing = self._current.name if self._current else None
        self.task.start(
            "Saving", lambda _: add_server(server, secret, replacing), lambda _: self._refresh(server.name, "Saved.")
        )

    def _close(self) -> None:
        entered = self.form.server()
        is_unsaved = bool(entered.host or entered.url) and (entered != self._current or bool(self.form.secret.text()))
        if not is_unsaved or dialogs.confirm(self, "This server’s settings are not saved.", "Discard them"):
            self.accept()

    def _remove_server(self) -> None:
        server = self._current
        if server and dialogs.confirm(self, f"Remove {server} from this computer’s list?", "Remove"):
            self.task.start("Removing", lambda _: remove_server(server.name), lambda _: self._refresh(None, "Removed."))

    def _set_limit(self, limit_gb: float) -> None:
        self.task.start("Saving", lambda _: cache.set_limit(limit_gb), lambda _: self.task.tell("The limit is saved."))

    def _empty_cache(self) -> None:
        def empty(_: Progress) -> float:
            trim_cache(everything=True)
            return cache.used_gb()

        def show(used_gb: float) -> None:
            self._show_used(used_gb)
            self.task.tell(cache.WHAT_STAYS)

        self.task.start("Emptying the cache", empty, show)
