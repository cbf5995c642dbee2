"""The choice among the servers that are set up."""

from PySide6.QtWidgets import QComboBox

from brats_viewer.pacs.server import Server
from brats_viewer.ui.settings import Settings


class ServerBox(QComboBox):
    """Starts on the one named `preferred`, or else on the one last chosen for that `purpose`."""

    def __init__(self, servers: list[Server], settings: Settings, purpose: str, preferred: str = "") -> None:
        super().__init__()
        self._servers = servers
        self.addItems([server.name for server in servers])
        self.setCurrentIndex(max(self.findText(preferred or settings.text(f"pacs/{purpose}")), 0))
        self.activated.connect(lambda: settings.set_text(f"pacs/{purpose}", self.currentText()))

    @property
    def server(self) -> Server:
        return self._servers[self.currentIndex()]
