"""The reader confirms or changes the proposed response, and signs it."""

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from brats_viewer.core.errors import InputError
from brats_viewer.response.comparison import ComparedVisit
from brats_viewer.text.response import CLASS_TITLES, class_title
from brats_viewer.ui.settings import Settings
from brats_viewer.ui.theme import label
from brats_viewer.ui.visits.follow_up import FollowUp
from brats_viewer.ui.visits.forms import Choices, FormDialog


class SignDialog(FormDialog):
    def __init__(self, parent: QWidget, follow_up: FollowUp, seen: ComparedVisit, settings: Settings) -> None:
        super().__init__(parent, f"Response on {seen.visit.date}", "Sign")
        assert seen.response is not None
        self._follow_up, self._seen, self._settings = follow_up, seen, settings
        response, decided = seen.response, seen.signed or seen.response
        self.category = Choices({each: class_title(each, False) for each in CLASS_TITLES}, decided.category)
        self.preliminary = QCheckBox("Preliminary, until a later scan confirms it")
        self.preliminary.setChecked(decided.preliminary)
        self.comment = QLineEdit(seen.signed.comment if seen.signed else "")
        self.comment.setPlaceholderText("Needed if you change the proposal")
        self.reader, form = QLineEdit(settings.text("reader")), QFormLayout()
        rows = {"Response": self.category, "": self.preliminary, "Comment": self.comment, "Your name": self.reader}
        for title, field in rows.items():
            form.addRow(title, field)
        self.column.addWidget(label(f"Proposed: {class_title(response.category, response.preliminary)}", "headline"))
        self.column.addWidget(label("\n".join(f"• {each}" for each in response.reasons), wrap=True))
        if seen.flags:
            self.column.addWidget(label("\n".join(flag.text for flag in seen.flags), "warning", wrap=True))
        self.column.addLayout(form)

    def apply(self) -> None:
        follow_up, seen = self._follow_up, self._seen
        now = follow_up.compared
        if not (now and follow_up.comparison and (now.visit.key, now.response) == (seen.visit.key, seen.response)):
            raise InputError("The measurements have changed meanwhile. Cancel, and look at the new proposal.")
        signed = follow_up.comparison.signature(
            seen.visit.key, self.reader.text(), self.category.value, self.preliminary.isChecked(), self.comment.text()
        )
        follow_up.change(lambda patient: patient.changing_visit(seen.visit.key, signed=signed))
        self._settings.set_text("reader", signed.reader)
