"""Who the patient is, and the clinical entries."""

from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from brats_viewer.core.clinical import IDH_STATES, LONGEST_TEXT, MGMT_STATES, RESECTIONS, Clinical
from brats_viewer.core.errors import InputError
from brats_viewer.tables.clinical import parse_age
from brats_viewer.text import results as results_text
from brats_viewer.ui.panel.widgets import ChoiceBox, show_text
from brats_viewer.ui.theme import label
from brats_viewer.ui.workspace import Workspace

_DIAGNOSES = ("Glioblastoma", "Other glioma", "Metastasis", "Lymphoma", "Meningioma", "Other diagnosis")
_SCAN_TIMES = {None: "Not known", False: "Pre-operative", True: "Post-operative"}


class PatientForm(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._shown = workspace, Clinical()
        self.identity = label(role="headline", wrap=True)
        self.about = label(role="small", wrap=True)
        self.name = QLineEdit(maxLength=LONGEST_TEXT, placeholderText="optional")
        self.age = QLineEdit(maxLength=12, placeholderText="years")
        self.age_problem = label(role="warning", wrap=True)
        self.postoperative = ChoiceBox()
        self.postoperative.setToolTip("Whether this scan was made before or after surgery")
        for title in _SCAN_TIMES.values():
            self.postoperative.addItem(title)
        self.diagnosis, self.resection, self.idh, self.mgmt = (ChoiceBox() for _ in range(4))
        self._states = {"resection": self.resection, "idh": self.idh, "mgmt": self.mgmt}
        self.mgmt.setToolTip("Whether the MGMT promoter is methylated")
        self.resection.setToolTip("The operation that is planned, or that followed this scan")
        for (entry, box), titles in zip(self._states.items(), (RESECTIONS, IDH_STATES, MGMT_STATES), strict=True):
            for value, title in [(None, "Not known"), *titles.items()]:
                box.addItem(title, value)
            box.activated.connect(lambda _, entry=entry, box=box: self._enter(**{entry: box.currentData()}))

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 4, 0, 0)
        grid.setVerticalSpacing(4)
        heading = QVBoxLayout()
        heading.setSpacing(0)
        heading.addWidget(self.identity)
        heading.addWidget(self.about)
        grid.addLayout(heading, 0, 0, 1, 2)
        age_row = QHBoxLayout()
        age_row.setSpacing(8)
        age_row.addWidget(self.age, 1)
        age_row.addWidget(label("Scan", "quiet"))
        age_row.addWidget(self.postoperative, 2)
        grid.addLayout(age_row, 2, 1)
        markers = QHBoxLayout()
        markers.setSpacing(8)
        markers.addWidget(self.idh, 5)
        markers.addWidget(label("MGMT", "quiet"))
        markers.addWidget(self.mgmt, 6)
        grid.addLayout(markers, 6, 1)
        for row, widget in ((1, self.name), (3, self.age_problem), (4, self.diagnosis), (5, self.resection)):
            grid.addWidget(widget, row, 1)
        for row, title in ((1, "Name"), (2, "Age"), (4, "Diagnosis"), (5, "Resection"), (6, "IDH")):
            grid.addWidget(label(title, "quiet"), row, 0)

        self.name.textEdited.connect(lambda text: self._enter(name=text.strip()))
        self.age.textEdited.connect(self._enter_age)
        self.postoperative.activated.connect(lambda index: self._enter(postoperative=list(_SCAN_TIMES)[index]))
        self.diagnosis.activated.connect(lambda: self._enter(diagnosis=self.diagnosis.currentData()))
        for field in (self.name, self.age):
            field.returnPressed.connect(field.clearFocus)
        workspace.case_changed.connect(self._load)
        workspace.details_changed.connect(self._follow)

    def _enter(self, **entries: Any) -> None:
        if case := self._workspace.case:
            self._shown = replace(case.clinical, **entries)
            self._workspace.enter(clinical=self._shown)

    def _enter_age(self, text: str) -> None:
        try:
            self._enter(age_years=parse_age(text))
            show_text(self.age_problem, None)
        except InputError as error:
            self._enter(age_years=None)  # the last valid age is not what the field shows
            show_text(self.age_problem, str(error))

    def _load(self) -> None:
        case = self._workspace.case
        clinical = case.clinical if case else Clinical()
        self.identity.setText(case.study.patient_id if case else "")
        facts = (
            [case.study.sex, case.study.date, case.study.preparation and results_text.preparation(case.study)]
            if case
            else []
        )
        show_text(self.about, " · ".join(str(fact) for fact in facts if fact))
        self.name.setText(clinical.name)
        self.age.setText("" if clinical.age_years is None else f"{clinical.age_years:g}")
        show_text(self.age_problem, None)
        self.diagnosis.clear()
        for diagnosis in dict.fromkeys(["", *_DIAGNOSES, clinical.diagnosis]):
            self.diagnosis.addItem(diagnosis or "Not known", diagnosis)
        self.diagnosis.setCurrentIndex(self.diagnosis.findData(clinical.diagnosis))
        for entry, box in self._states.items():
            box.setCurrentIndex(max(box.findData(getattr(clinical, entry)), 0))
        self.postoperative.setCurrentText(_SCAN_TIMES[clinical.postoperative])
        self._shown = clinical
        self._follow_lock()

    def _follow(self) -> None:
        """Entries also come from elsewhere, such as a clinical table. What is being typed is left alone."""
        case = self._workspace.case
        if case and case.clinical != self._shown:
            self._load()
        self._follow_lock()

    def _follow_lock(self) -> None:
        for field in (self.name, self.age, self.postoperative, self.diagnosis, *self._states.values()):
            field.setEnabled(self._workspace.can_enter)
