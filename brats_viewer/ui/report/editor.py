"""What the reader writes for the report: findings, the impression, comments, and the key images' captions."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

from brats_viewer.case.results import Results
from brats_viewer.case.state import Case
from brats_viewer.core.clinical import LONGEST_TEXT
from brats_viewer.core.remarks import LONGEST_REMARK
from brats_viewer.text.findings import (
    IMPRESSION_OUTDATED,
    automatic_findings,
    findings_of,
    is_impression_outdated,
    with_findings,
    with_impression,
)
from brats_viewer.ui import dialogs
from brats_viewer.ui.theme import label, styled
from brats_viewer.ui.workspace import Workspace

_PAUSE_MS = 400


class ReportEditor(QWidget):
    """Findings are tied to the results that were on show while they were typed."""

    def __init__(self, workspace: Workspace, case: Case) -> None:
        super().__init__()
        self._workspace, self._case = workspace, case
        self._seen: Results | None = None
        self._findings_typed = False
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self.findings, self.impression, self.comments = _TextBox(), _TextBox(), _TextBox()
        self.findings.setEnabled(False)
        self.impression.setPlaceholderText("Your conclusion. It is never generated.")
        self.impression.show_text(case.remarks.impression)
        self.comments.show_text(case.remarks.comments)
        self.keep, self.reset = button("My text is correct now"), button("Use the automatic text")
        self.warning, self._automatic = styled(QFrame(), "caution"), _TextBox()
        self._automatic.setReadOnly(True)
        self.impression_warning, self.still_holds = styled(QFrame(), "caution"), button("It holds")
        self.images, self.caption, self.remove = QListWidget(), QLineEdit(maxLength=LONGEST_TEXT), button("Remove")
        self.caption.setPlaceholderText("Caption")
        self._no_images = label("Press Ctrl+B on a slice to add it to the report.", "quiet", wrap=True)
        self._assemble()
        self._pause.timeout.connect(self.save)
        self.findings.textChanged.connect(self._type_findings)
        self.impression.textChanged.connect(self._pause.start)
        self.comments.textChanged.connect(self._pause.start)
        self.keep.clicked.connect(lambda: self._settle_findings(self.findings.toPlainText()))
        self.still_holds.clicked.connect(self._confirm_impression)
        self.reset.clicked.connect(self._reset_findings)
        self.images.currentRowChanged.connect(self._show_caption)
        self.caption.textEdited.connect(self._change_image)
        self.remove.clicked.connect(lambda: self._change_image(None))
        workspace.results.changed.connect(self._refresh)
        workspace.details_changed.connect(self._follow_lock)
        self._follow_lock()
        self._list_images()
        self._refresh()

    def save(self) -> None:
        self._pause.stop()
        impression, comments = (box.toPlainText().strip() for box in (self.impression, self.comments))
        remarks = self._case.remarks
        if impression != remarks.impression and (self.impression_warning.isHidden() or not impression):
            remarks = with_impression(self._case.snapshot(), impression)
        remarks = replace(remarks, impression=impression, comments=comments)
        if self._findings_typed and self._seen:
            edited = with_findings(remarks, self.findings.toPlainText(), self._seen)
            # Mending one number does not vouch for the others, so outdated text stays so until it is confirmed.
            stays_outdated = edited.findings and not self.warning.isHidden()
            remarks = replace(remarks, findings=edited.findings) if stays_outdated else edited
        self._findings_typed = False
        if not self._workspace.is_locked:
            self._case.remarks = remarks

    def _follow_lock(self) -> None:
        self.setEnabled(self._workspace.can_enter)

    def _assemble(self) -> None:
        inside = QVBoxLayout(self.warning)
        inside.addWidget(self._automatic)
        inside.addWidget(self.keep, alignment=Qt.AlignmentFlag.AlignRight)
        self.warning.hide()
        self.impression_warning.setLayout(row(label(IMPRESSION_OUTDATED, wrap=True), self.still_holds))
        self.impression_warning.setVisible(is_impression_outdated(self._case.snapshot()))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(row(label("Findings", "heading"), self.reset))
        column.addWidget(self.warning, 8)
        column.addWidget(self.findings, 5)
        column.addWidget(label("Impression", "heading"))
        column.addWidget(self.impression_warning)
        column.addWidget(self.impression, 2)
        column.addWidget(label("Comments", "heading"))
        column.addWidget(self.comments, 1)
        column.addWidget(label("Key images", "heading"))
        column.addWidget(self._no_images)
        column.addWidget(self.images, 1)
        column.addLayout(row(self.caption, self.remove))

    def _refresh(self) -> None:
        results = self._workspace.results
        if self._findings_typed or not results.is_current or self._workspace.case is not self._case:
            return
        assert results.latest
        self._seen, own = results.latest, self._case.remarks.findings
        automatic = automatic_findings(self._seen)
        # A box that the reader has just emptied stays so, for them to type into.
        if own or self.findings.toPlainText().strip() or not self.findings.hasFocus():
            self.findings.show_text(own or automatic)
        self.findings.setEnabled(True)
        self.reset.setEnabled(bool(own))
        printed = findings_of(self._seen)
        if printed.earlier_release:
            why = (
                f"You wrote the text below with release {printed.earlier_release}, which measured otherwise. "
                "The report says so, and prints it after this:"
            )
        else:
            why = "The outline or the lesions changed after you wrote the text below, so the report says instead:"
        self._automatic.setPlainText(f"{why}\n\n{automatic}")
        self.warning.setVisible(printed.outdated or bool(printed.earlier_release))
        self.impression_warning.setVisible(is_impression_outdated(self._seen.snapshot))

    def _confirm_impression(self) -> None:
        self.save()
        self._case.remarks = with_impression(self._case.snapshot(), self._case.remarks.impression)
        self.impression_warning.hide()

    def _type_findings(self) -> None:
        self._findings_typed = True
        self._pause.start()

    def _reset_findings(self) -> None:
        if dialogs.confirm(self, "Discard your own findings paragraph?", "Discard"):
            self._settle_findings("")

    def _settle_findings(self, text: str) -> None:
        self.save()
        if self._seen:
            self._case.remarks = with_findings(self._case.remarks, text, self._seen)
            self.findings.show_text(self._case.remarks.findings or automatic_findings(self._seen))
            self.warning.hide()

    def _list_images(self) -> None:
        images = self._case.remarks.key_images
        self.images.clear()
        self.images.addItems([image.title for image in images])
        self.images.setCurrentRow(len(images) - 1)
        for widget in (self.images, self.caption, self.remove):
            widget.setVisible(bool(images))
        self._no_images.setVisible(not images)

    def _show_caption(self, index: int) -> None:
        self.caption.setText(next((image.caption for image in self._case.remarks.key_images[index : index + 1]), ""))

    def _change_image(self, caption: str | None) -> None:
        """None removes the chosen image."""
        images, index = list(self._case.remarks.key_images), self.images.currentRow()
        images[index : index + 1] = [] if caption is None else [replace(images[index], caption=caption)]
        self._case.remarks = replace(self._case.remarks, key_images=tuple(images))
        if caption is None:
            self._list_images()


class _TextBox(QPlainTextEdit):
    """An edit that would pass the limit is taken back whole, so no text is ever cut off unseen."""

    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True)
        self.setMinimumHeight(3 * self.fontMetrics().height())
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.textChanged.connect(self._hold_to_limit)

    def show_text(self, text: str) -> None:
        if text.strip() != self.toPlainText().strip():
            with QSignalBlocker(self):
                self.setPlainText(text)

    def _hold_to_limit(self) -> None:
        if len(self.toPlainText()) > LONGEST_REMARK and not self.isReadOnly():
            self.undo()
            QToolTip.showText(self.mapToGlobal(self.rect().center()), f"At most {LONGEST_REMARK} characters", self)


def button(title: str) -> QPushButton:
    """Not one that Return presses, since Return ends a caption."""
    return QPushButton(title, autoDefault=False)


def row(wide: QWidget, *others: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    layout.addWidget(wide, 1)
    for widget in others:
        layout.addWidget(widget)
    return layout
