"""Choose what to send, see to whom and where it goes, and send it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QDoubleSpinBox, QFormLayout, QHBoxLayout, QVBoxLayout, QWidget

from brats_viewer.case.snapshot import Snapshot
from brats_viewer.export.dicom.kinds import MOST_MARGIN_MM, USUAL_KINDS, ObjectKind
from brats_viewer.export.report.style import chosen_style
from brats_viewer.pacs.outgoing import by_series, destination
from brats_viewer.pacs.sending import Receipt, send
from brats_viewer.runtime.progress import Progress
from brats_viewer.ui.pacs.server_box import ServerBox
from brats_viewer.ui.pacs.task_bar import TaskBar, button
from brats_viewer.ui.panel.widgets import show_text
from brats_viewer.ui.theme import label, styled
from brats_viewer.ui.workspace import Workspace
from brats_viewer.workflows.to_pacs import Parcel, parcel_of

_TICKED_AT_FIRST = (*USUAL_KINDS, ObjectKind.SLICES)  # most PACS viewers show no SEG


class SendDialog(QDialog):
    """The objects are made before Send can be pressed, so the summary is read from the very objects that go."""

    def __init__(self, parent: QWidget, workspace: Workspace, snapshot: Snapshot, servers: ServerBox) -> None:
        super().__init__(parent)
        self.setWindowTitle("Send to the PACS")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, self._snapshot, self._is_sending = workspace, snapshot, False
        self.parcel: Parcel | None = None
        self.receipt: Receipt | None = None
        self.servers, self.task = servers, TaskBar(self, workspace)
        self.patient, self.study, self.address = label("", "headline", wrap=True), label(wrap=True), label(role="quiet")
        self.kinds = {kind: QCheckBox(kind.title) for kind in ObjectKind}
        for kind in _TICKED_AT_FIRST:
            self.kinds[kind].setChecked(True)
        self.states = {kind: label(role="quiet", wrap=True) for kind in ObjectKind}
        self.margin = QDoubleSpinBox(maximum=MOST_MARGIN_MM, decimals=1, suffix=" mm")
        self.margin.setKeyboardTracking(False)
        self.preliminary = QCheckBox("Send these unsigned results, marked as preliminary")
        self.notes = label(role="warning", wrap=True)
        self.send_button = styled(button("Send", self._send), "primary")
        self._assemble()
        for box in self.kinds.values():
            box.toggled.connect(self._prepare)
        self.margin.valueChanged.connect(self._prepare)
        servers.currentIndexChanged.connect(self._show_states)
        self.preliminary.toggled.connect(self._enable)
        self.task.changed.connect(self._enable)
        self._prepare()

    def _assemble(self) -> None:
        sign_off = self._snapshot.sign_off
        form, self._choices = QFormLayout(), QWidget()
        form.addRow("Patient", self.patient)
        form.addRow("Study", self.study)
        signed = label(f"Signed off by {sign_off.reader}") if sign_off else label("Not signed off", "warning")
        form.addRow("Results", signed)
        form.addRow("Server", self.servers)
        form.addRow("", self.address)
        objects = QFormLayout(self._choices)
        objects.setContentsMargins(0, 0, 0, 0)
        for kind, box in self.kinds.items():
            objects.addRow(box, self.states[kind])
            if kind is ObjectKind.RTSTRUCT:
                self.margin.setFixedWidth(100)
                objects.addRow(label("      Margin round the GTV"), self.margin)
        buttons, column = QHBoxLayout(), QVBoxLayout(self)
        buttons.addStretch()
        buttons.addWidget(self.send_button)
        buttons.addWidget(button("Close", self.reject))
        column.addLayout(form)
        for widget in (label("Objects", "heading"), self._choices, self.notes):
            column.addWidget(widget)
        column.addStretch()
        column.addWidget(self.preliminary)
        column.addWidget(self.task)
        column.addLayout(buttons)
        self.resize(760, 500)

    def _enable(self) -> None:
        self._is_sending = self._is_sending and self.task.running
        for widget in (self._choices, self.servers, self.preliminary):
            widget.setEnabled(not self._is_sending)
        self.margin.setEnabled(self.kinds[ObjectKind.RTSTRUCT].isChecked())
        self.kinds[ObjectKind.SEGMENTATION].setEnabled(not self.kinds[ObjectKind.MEASUREMENTS].isChecked())
        objects = self.parcel.objects if self.parcel else []
        # A sign-off from 0.2.0 does not cover every object.
        is_preliminary = self._snapshot.sign_off is None or any(each.preliminary for each in objects)
        self.preliminary.setVisible(is_preliminary)
        is_allowed = self.preliminary.isChecked() or not is_preliminary
        self.send_button.setEnabled(bool(objects) and is_allowed and not self.task.running)

    def _prepare(self) -> None:
        if self.kinds[ObjectKind.MEASUREMENTS].isChecked():  # they refer to it
            self.kinds[ObjectKind.SEGMENTATION].setChecked(True)
        kinds, margin_mm = [kind for kind, box in self.kinds.items() if box.isChecked()], self.margin.value()
        compute, snapshot = self._workspace.results.compute, self._snapshot

        def make(_: Progress) -> Parcel:
            return parcel_of(compute(snapshot), kinds, chosen_style(), margin_mm)

        def show(parcel: Parcel) -> None:
            self.parcel = parcel
            for each in parcel.objects[:1]:
                self.patient.setText(each.patient)
                self.study.setText(each.study)
            self._show_states()

        self.parcel = None
        self._show_states()
        self.task.start("Making the objects", make, show, "Stopped. Tick an object to go on.")

    def _show_states(self) -> None:
        server, parcel = self.servers.server, self.parcel
        self.receipt = None
        self.address.setText(destination(server))
        self.send_button.setText(f"Send to {server.name}".replace("&", "&&"))
        show_text(self.notes, "\n".join(parcel.notes) if parcel else "")
        states = parcel.states_on(server) if parcel else {}
        for kind in ObjectKind:
            self._show_state(kind, states.get(kind, ""))
        self._enable()

    def _show_state(self, kind: ObjectKind, text: str, is_bad: bool = False) -> None:
        state = styled(self.states[kind], "warning" if is_bad else "quiet")
        state.style().polish(state)
        state.setText(text)

    def _send(self) -> None:
        if parcel := self.parcel:
            self.receipt = None
            work = partial(send, self.servers.server, parcel.objects, preliminary=self.preliminary.isChecked())
            self._is_sending = True
            stopped = "Stopped; some objects may be stored. Sending again adds only what is missing."
            self.task.start("Sending", work, partial(self._show_receipt, parcel), stopped)

    def _show_receipt(self, parcel: Parcel, receipt: Receipt) -> None:
        self.receipt = receipt
        for kind, objects in parcel.by_kind.items():
            outcomes = dict.fromkeys(receipt.outcome(series) for series in by_series(objects))
            self._show_state(kind, " ".join(outcomes), any(each in receipt.failures for each in objects))
        if receipt.failures:
            self.send_button.setText("Send what is missing")
            self.task.warn(f"{len(receipt.failures)} of {len(receipt.objects)} objects were NOT stored.")
        else:
            self.task.tell(f"{self.servers.server.name} has all of it.")
