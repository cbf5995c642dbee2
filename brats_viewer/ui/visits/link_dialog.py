"""Ask which studies are visits of the open patient, and their dates."""

import datetime
from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from brats_viewer.case.patient import Patient
from brats_viewer.core.errors import InputError
from brats_viewer.ui.theme import label
from brats_viewer.ui.visits.forms import DateField, FormDialog
from brats_viewer.workflows.linking import Candidate

Confirmed = list[tuple[Candidate, datetime.date]]


class LinkDialog(FormDialog):
    """`own` is the open study, of the `patient` if it has a record. `link` gets its date and the confirmed visits."""

    def __init__(
        self,
        parent: QWidget,
        own: Candidate,
        patient: Patient | None,
        candidates: Sequence[Candidate],
        link: Callable[[datetime.date, Confirmed], None],
    ) -> None:
        super().__init__(parent, "Link visits", "Link")
        self._link = link
        self._taken = [visit.date for visit in patient.visits if visit.date != own.date] if patient else []
        self.own_date, grid = DateField(own.date), QGridLayout()
        self.rows = [(each, QCheckBox("Link"), DateField(each.date)) for each in candidates]
        grid.setColumnStretch(2, 1)
        for column, widget in enumerate((label("Open", "strong"), self.own_date, label(own.title, wrap=True))):
            grid.addWidget(widget, 0, column)
        for candidate, box, date in self.rows:
            row = grid.rowCount()
            box.setChecked(candidate.date is not None or len(candidates) == 1)
            for column, part in enumerate((box, date, label(candidate.title, wrap=True))):
                grid.addWidget(part, row, column)
            if candidate.caution:
                grid.addWidget(label(candidate.caution, "warning", wrap=True), row + 1, 2)
        self.column.addWidget(label("Are these visits of the same patient? Check each one and its date.", "strong"))
        self.column.addLayout(grid)
        promise = "Each is aligned with the open study, and refused if the heads do not match. A link can be undone."
        self.column.addWidget(label(promise, "quiet", wrap=True))

    def apply(self) -> None:
        own = self.own_date.date("the open study")
        confirmed = [(each, date.date(each.title)) for each, box, date in self.rows if box.isChecked()]
        if not confirmed:
            raise InputError("Tick the visits to link.")
        dates = [own, *self._taken, *(date for _, date in confirmed)]
        if twice := [date for date in dates if dates.count(date) > 1]:
            raise InputError(f"Two visits are dated {twice[0]}, so their order is unknown. Give each its own date.")
        self._link(own, confirmed)
