"""Enter the visits' dates, steroids and clinical status, the treatments, and the criteria."""

import datetime
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtWidgets import QCheckBox, QGridLayout, QHBoxLayout, QLineEdit, QPushButton, QVBoxLayout, QWidget

from brats_viewer.case.patient import Condition, Criteria, Patient, Treatment, TreatmentKind, Visit
from brats_viewer.core.clinical import LONGEST_TEXT
from brats_viewer.core.errors import InputError
from brats_viewer.text.response import METHOD_TITLES, MODE_TITLES, STATUS_TITLES, TREATMENT_TITLES
from brats_viewer.ui.theme import label
from brats_viewer.ui.visits.forms import Choices, DateField, FormDialog, T

_COLUMNS = ("Date", "Dexamethasone,\nmg a day", "Clinical status", "Leptomeningeal\ndisease", "Progression\nproved")
_PROVED = "Growth lies outside the radiotherapy field or was shown by histology, so it needs no confirmation."


class _VisitRow:
    def __init__(self, visit: Visit, is_dated: bool) -> None:
        told = visit.condition
        self.date = DateField(visit.date if is_dated else None)
        self.steroids = QLineEdit("" if told.steroids_mg is None else f"{told.steroids_mg:g}")
        self.status = Choices(STATUS_TITLES, told.status)
        self.leptomeningeal, self.proved = QCheckBox(), QCheckBox()
        self.steroids.setPlaceholderText("Not entered")
        self.steroids.setFixedWidth(self.date.width())
        self.leptomeningeal.setChecked(told.leptomeningeal)
        self.proved.setChecked(told.progression_proved)
        self.proved.setToolTip(_PROVED)
        self.widgets: list[QWidget] = [self.date, self.steroids, self.status, self.leptomeningeal, self.proved]

    def entered(self) -> tuple[datetime.date, Condition]:
        date, typed = self.date.date("each visit"), self.steroids.text().lower().removesuffix("mg").strip()
        try:
            dose = float(typed.replace(",", ".")) if typed else None
        except ValueError:
            raise InputError(f"The steroids of {date} have to be a number of mg a day, or 0 for none.") from None
        return date, Condition(dose, self.status.value, self.leptomeningeal.isChecked(), self.proved.isChecked())


class _TreatmentRow(NamedTuple):
    date: DateField
    kind: Choices[TreatmentKind]
    name: QLineEdit


class RecordDialog(FormDialog):
    """Of the `patient` whose visit `key` is open; unless `is_dated`, that visit's date is yet to be entered.

    `store` gets the open visit's date, and the change to make to the record.
    """

    def __init__(
        self,
        parent: QWidget,
        patient: Patient,
        key: str,
        is_dated: bool,
        store: Callable[[datetime.date, Callable[[Patient], Patient]], None],
    ) -> None:
        super().__init__(parent, "Dates, treatments and status", "Save")
        self._key, self._store, criteria = key, store, patient.criteria
        self.visits = {visit.key: _VisitRow(visit, is_dated) for visit in patient.visits}
        self.treatments: list[_TreatmentRow] = []
        self.method = Choices(METHOD_TITLES, criteria.method)
        self.mode = Choices(_or_proposed("Tumour type", MODE_TITLES), criteria.mode)
        baselines = {visit.key: f"Baseline: {visit.date}" for visit in patient.visits if is_dated}
        self.baseline = Choices(_or_proposed("Baseline", baselines), criteria.baseline)
        self.always_confirm = QCheckBox("Progression always needs confirmation, as under immunotherapy")
        self.always_confirm.setChecked(criteria.always_confirm)

        grid, self._treatment_rows, choices = QGridLayout(), QVBoxLayout(), QHBoxLayout()
        for column, title in enumerate(_COLUMNS):
            grid.addWidget(label(title, "small"), 0, column)
            for row, fields in enumerate(self.visits.values(), 1):
                grid.addWidget(fields.widgets[column], row, column)
        for treatment in patient.treatments:
            self.add_treatment(treatment)
        add = QPushButton("Add a treatment", autoDefault=False)
        add.clicked.connect(lambda: self.add_treatment().date.setFocus())
        for box in (self.method, self.mode, self.baseline):
            choices.addWidget(box)
        for heading, layout in (("Visits", grid), ("Treatments", self._treatment_rows)):
            self.column.addWidget(label(heading, "heading"))
            self.column.addLayout(layout)
        self.column.addWidget(add)
        self.column.addWidget(label("Criteria", "heading"))
        self.column.addLayout(choices)
        self.column.addWidget(self.always_confirm)

    def add_treatment(self, treatment: Treatment | None = None) -> _TreatmentRow:
        kind = Choices(TREATMENT_TITLES, treatment.kind if treatment else TreatmentKind.SURGERY)
        name = QLineEdit(treatment.name if treatment else "", maxLength=LONGEST_TEXT, placeholderText="Name, if any")
        fields, row = _TreatmentRow(DateField(treatment.date if treatment else None), kind, name), QWidget()
        remove, line = QPushButton("Remove", autoDefault=False), QHBoxLayout(row)
        remove.clicked.connect(lambda: self.treatments.remove(fields))
        remove.clicked.connect(row.hide)
        line.setContentsMargins(0, 0, 0, 0)
        for widget in (*fields, remove):
            line.addWidget(widget)
        self._treatment_rows.addWidget(row)
        self.treatments.append(fields)
        if self.isVisible():
            row.show()
            self.fit()
            fields.date.setFocus()
        return fields

    def apply(self) -> None:
        entered = {key: row.entered() for key, row in self.visits.items()}
        treatments = tuple(
            Treatment(row.kind.value, row.date.date("each treatment"), row.name.text().strip())
            for row in self.treatments
        )
        criteria = Criteria(self.method.value, self.mode.value, self.baseline.value, self.always_confirm.isChecked())

        def change(patient: Patient) -> Patient:
            visits = tuple(
                replace(visit, date=entered[visit.key][0], condition=entered[visit.key][1])
                if visit.key in entered
                else visit
                for visit in patient.visits
            )
            kept = criteria if criteria.baseline in patient.keys else replace(criteria, baseline=None)
            return replace(patient, visits=visits, treatments=treatments, criteria=kept)

        self._store(entered[self._key][0], change)


def _or_proposed(what: str, titles: dict[T, str]) -> dict[T | None, str]:
    return dict([(None, f"{what}: as proposed"), *titles.items()])
