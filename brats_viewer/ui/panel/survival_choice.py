"""Choose the survival model, or hide survival."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QFileDialog, QGridLayout, QWidget

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.model_library import SUFFIX
from brats_viewer.survival.choice import SurvivalChoice
from brats_viewer.survival.library import SHIPPED, checked_choice, model_files
from brats_viewer.ui.panel.widgets import ChoiceBox
from brats_viewer.ui.theme import label
from brats_viewer.ui.workspace import Workspace


class _ModelBox(ChoiceBox):
    def list_models(self, chosen: str) -> None:
        self.clear()
        for model in dict.fromkeys([*model_files(), chosen]):
            self.addItem(SHIPPED.get(model) or Path(model).name, model)
        self.addItem("From a file…", None)
        self.setCurrentIndex(self.findData(chosen))

    def showPopup(self) -> None:
        self.list_models(self.currentData())  # one may have been trained since
        super().showPopup()


class SurvivalChooser(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.models, self.hidden = _ModelBox(), QCheckBox("Hide")
        self.hidden.setToolTip(
            "Leave survival out of this patient’s panel and report, as for a copy that the patient reads"
        )
        self.in_dicom = QCheckBox("Include in the DICOM report")
        self.in_dicom.setToolTip("DICOM objects go to the archive, so they leave the estimate out unless you ask")
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(1, 1)
        for column, widget in enumerate((label("Model", "quiet"), self.models, self.hidden)):
            grid.addWidget(widget, 0, column)
        grid.addWidget(self.in_dicom, 1, 1, 1, 2)
        self.in_dicom.clicked.connect(lambda checked: self._enter(in_dicom=checked))
        self.models.activated.connect(self._choose_model)
        self.hidden.clicked.connect(lambda checked: self._enter(hidden=checked))

    @property
    def choice(self) -> SurvivalChoice:
        return self._workspace.case.survival_choice if self._workspace.case else SurvivalChoice()

    def refresh(self) -> None:
        if self.models.currentData() != self.choice.model:
            self.models.list_models(self.choice.model)
        self.hidden.setChecked(self.choice.hidden)
        case = self._workspace.case
        self.in_dicom.setChecked(self.choice.in_dicom)
        self.in_dicom.setVisible(bool(case and case.study.dicom) and not self.choice.hidden)
        self.models.setEnabled(not self.choice.hidden)
        self.setEnabled(case is not None and not self._workspace.read_only)

    def _choose_model(self) -> None:
        model = self.models.currentData()
        if model is None:
            kinds = f"Survival models (*{SUFFIX});;All files (*)"
            model, _ = QFileDialog.getOpenFileName(self, "Choose a survival model", "", kinds)
        if model:
            try:
                self._enter(model=checked_choice(model).model)
            except InputError as error:
                self._workspace.notices.show_error(error, "The survival model could not be read.")
        self.refresh()

    def _enter(self, **entries: Any) -> None:
        self._workspace.enter(survival_choice=replace(self.choice, **entries))
