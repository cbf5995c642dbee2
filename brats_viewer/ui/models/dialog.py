"""Read the models' cards, choose one, and download, import or remove them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QGridLayout,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QPushButton,
    QTextBrowser,
    QWidget,
)

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.progress import Progress
from brats_viewer.segmentation.models import AUTO, installing, library
from brats_viewer.segmentation.models.cards import Card, Network
from brats_viewer.ui import dialogs, theme
from brats_viewer.ui.activity import Activity
from brats_viewer.ui.models.card import card_html
from brats_viewer.ui.settings import Settings
from brats_viewer.ui.workspace import Workspace

SETTING = "model"


class ModelDialog(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, settings: Settings) -> None:
        super().__init__(parent)
        self.setWindowTitle("Segmentation models")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, self._settings = workspace, settings
        self._cards: list[Card] = []
        self.activity = Activity(self, workspace.jobs)
        self.models, self.card = QListWidget(), QTextBrowser()
        self.message, self.problem = theme.label(), theme.label(role="warning", wrap=True)
        self.progress = QProgressBar(textVisible=False)
        self.download = self._button("Download", self._download)
        self.import_ = self._button("Import…", self._import)
        self.remove = self._button("Remove", self._remove)
        self.cancel = self._button("Stop", self._stop)
        self.use = theme.styled(self._button("Use this model", self._use), "primary")
        self.use_now = self._button("Use and outline again", lambda: self._use(now=True))
        self._lay_out()
        self.models.currentRowChanged.connect(self._show_card)
        self.activity.changed.connect(self._refresh)
        workspace.activity.changed.connect(self._refresh)
        self.finished.connect(self.activity.cancel)
        self._list(self._in_use)

    @property
    def _in_use(self) -> str:
        model = self._workspace.options.model
        return library.DEFAULT_MODEL if model == AUTO else model.lower()

    @property
    def _selected(self) -> Card:
        return self._cards[self.models.currentRow()]

    def _button(self, title: str, act: Callable[[], object]) -> QPushButton:
        button = QPushButton(title, autoDefault=False)
        button.clicked.connect(lambda: act())
        return button

    def _lay_out(self) -> None:
        self.models.setFixedWidth(230)
        self.models.setSpacing(3)
        self.models.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.progress.setFixedWidth(200)
        status, buttons, grid = QHBoxLayout(), QHBoxLayout(), QGridLayout(self)
        status.addWidget(self.message)
        status.addWidget(self.problem, 1)
        status.addWidget(self.progress)
        status.addWidget(self.cancel)
        for button in (self.import_, self.download, self.remove):
            buttons.addWidget(button)
        buttons.addStretch()
        for button in (self.use_now, self.use, self._button("Close", self.reject)):
            buttons.addWidget(button)
        grid.addWidget(self.models, 0, 0)
        grid.addWidget(self.card, 0, 1)
        grid.addLayout(status, 1, 0, 1, 2)
        grid.addLayout(buttons, 2, 0, 1, 2)
        self.resize(900, 580)

    def _list(self, selected: str) -> None:
        self._cards = list(library.all_cards().values())
        in_use = {self._in_use: "In use by default" if self._workspace.options.model == AUTO else "In use"}
        self.models.clear()
        for card in self._cards:
            state = in_use.get(card.name, "Installed" if card.is_installed else "Not installed")
            item = QListWidgetItem(f"{card.name if card.imported else card.title}\n{state}", self.models)
            item.setForeground(QColor(theme.TEXT if card.is_installed else theme.QUIET))
        self.models.setCurrentRow(next((row for row, card in enumerate(self._cards) if card.name == selected), 0))

    def _show_card(self) -> None:
        self.card.setHtml(card_html(self._selected))
        self._refresh()

    def _refresh(self) -> None:
        card, busy = self._selected, self.activity.running
        self.download.setVisible(card.network is Network.CASCADE and not card.is_installed)
        self.remove.setVisible(card.is_removable)
        self.use_now.setVisible(self._workspace.can_edit)
        for button in (self.download, self.import_, self.remove):
            button.setEnabled(not busy)
        for button in (self.use, self.use_now):
            button.setEnabled(card.is_installed and not busy)
        if busy:
            self._say(f"{self.activity.stage}…")
        self.progress.setValue(round(100 * self.activity.fraction))
        for widget in (self.progress, self.cancel):
            widget.setVisible(busy)

    def _say(self, text: str = "", problem: str = "") -> None:
        self.message.setText(text)
        self.problem.setText(problem)

    def _stop(self) -> None:
        self.activity.cancel()
        self._say("Stopped.")

    def _use(self, now: bool = False) -> None:
        workspace, card = self._workspace, self._selected
        try:
            self._choose(card.name)
        except InputError as error:
            self._failed(error)
            return
        if now:
            workspace.run_model()
        else:
            workspace.warm_up()
            workspace.notices.told.emit(f"{card.title} outlines from now on. Outlines that exist stay as they are.")
        self.accept()

    def _choose(self, model: str) -> None:
        self._workspace.options = replace(self._workspace.options, model=model)
        self._settings.set_text(SETTING, model)
        self._workspace.notices.remove("model")

    def _download(self) -> None:
        self._install("Connecting to github.com", lambda progress: installing.fetch_cascade(progress=progress))

    def _import(self) -> None:
        kinds = "Models (*.safetensors *.pt *.zip msnet_*)"
        path, _ = QFileDialog.getOpenFileName(self, "Import a model (for the cascade, any of its files)", "", kinds)
        if path:
            call = self._workspace.worker.call
            self._install("Importing", lambda progress: installing.import_model(Path(path), None, progress, call))

    def _install(self, stage: str, work: Callable[[Progress], Card]) -> None:
        def done(card: Card) -> None:
            self._list(card.name)
            self._say(f"{card.title} is installed.")

        self.activity.start(stage, work, done, self._failed)

    def _failed(self, error: Exception) -> None:
        self._say(problem=str(error) if isinstance(error, InputError) else f"Unexpected {type(error).__name__}.")

    def _remove(self) -> None:
        card = self._selected
        if not dialogs.confirm(self, f"Remove {card.title} from this computer?\n\nIts outlines are kept.", "Remove"):
            return
        try:
            library.remove_model(card.name)
        except InputError as error:
            self._failed(error)
            return
        if card.name == self._in_use:
            self._choose(AUTO)
        self._list(self._in_use)
        self._say(f"{card.title} was removed.")
