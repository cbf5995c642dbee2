"""Ask which study to open, and which series is which sequence."""

from html import escape
from itertools import combinations

import numpy as np
from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QListWidget,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Sequence, StudyNumber
from brats_viewer.intake.identify.assign import LEFT_OUT, UnsureOfSequences
from brats_viewer.intake.identify.examinations import SeveralStudies
from brats_viewer.intake.identify.series import Series
from brats_viewer.render.slices import to_grey
from brats_viewer.runtime.progress import Progress
from brats_viewer.ui.panel.widgets import ChoiceBox
from brats_viewer.ui.theme import label

_THUMBNAIL = 170
_COLUMNS = 4
Buttons = QDialogButtonBox.StandardButton


def thumbnails(series: list[Series], progress: Progress) -> dict[Series, np.ndarray]:
    """Grey pictures of those that can be read. Slow, so for a job."""
    pictures = {}
    for done, each in enumerate(series):
        progress("Making thumbnails", done / len(series))
        try:
            values = each.preview()
        except InputError:
            continue
        low, high = np.percentile(values, [0, 99.7])
        pictures[each] = to_grey(values, (low, high if high > low else low + 1))
    return pictures


class _Question(QDialog):
    def __init__(self, parent: QWidget, title: str, cause: str, content: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = QDialogButtonBox(Buttons.Open | Buttons.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        for widget in (label(cause, "strong", wrap=True), content, self.buttons):
            column.addWidget(widget)


class StudyChooser(_Question):
    def __init__(self, parent: QWidget, question: SeveralStudies) -> None:
        self._joinable = question.joinable
        self.studies = QListWidget()
        self.studies.addItems(question.titles)
        self.studies.setMinimumWidth(min(self.studies.sizeHintForColumn(0) + 30, parent.width() - 80))
        self.join = QCheckBox("Join examinations of one patient, such as a T1c made the next day")
        self.advice = label("", "small", wrap=True)
        content = QWidget()
        column = QVBoxLayout(content)
        column.setContentsMargins(0, 0, 0, 0)
        for widget in (self.studies, self.join, self.advice):
            column.addWidget(widget)
        super().__init__(parent, "Choose the study", question.cause, content)
        self.join.setVisible(bool(question.joinable))
        self.join.toggled.connect(self._allow_several)
        self.studies.itemSelectionChanged.connect(self._show_choice)
        self.studies.itemDoubleClicked.connect(self._open_alone)
        self.studies.setCurrentRow(0)

    def number(self) -> StudyNumber:
        numbers = self._selected()
        return numbers[0] if len(numbers) == 1 else numbers

    def _selected(self) -> tuple[int, ...]:
        return tuple(sorted(index.row() + 1 for index in self.studies.selectedIndexes()))

    def _allow_several(self, joining: bool) -> None:
        modes = QListWidget.SelectionMode
        self.studies.setSelectionMode(modes.MultiSelection if joining else modes.SingleSelection)
        if not joining:
            self.studies.setCurrentRow(self.studies.currentRow(), QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._show_choice()

    def _open_alone(self) -> None:
        if not self.join.isChecked():
            self.accept()

    def _show_choice(self) -> None:
        numbers, joining = self._selected(), self.join.isChecked()
        is_one_patient = self._joinable.issuperset(combinations(numbers, 2))
        if not is_one_patient:
            self.advice.setText("These are different patients, and cannot be joined.")
        elif joining:
            self.advice.setText(
                "Click each one to join. The tumour may have changed in between; the report will say so."
            )
        else:
            self.advice.clear()
        self.buttons.button(Buttons.Open).setEnabled(is_one_patient and len(numbers) >= (2 if joining else 1))


class SequenceChooser(_Question):
    def __init__(self, parent: QWidget, question: UnsureOfSequences, pictures: dict[Series, np.ndarray]) -> None:
        self.boxes: dict[Series, ChoiceBox] = {}
        cards, scroller = QWidget(), QScrollArea(widgetResizable=True)
        grid = QGridLayout(cards)
        ordered = sorted(question.series, key=lambda each: bool(each.set_aside))
        for place, each in enumerate(ordered):
            grid.addWidget(self._card(each, pictures.get(each)), *divmod(place, _COLUMNS), Qt.AlignmentFlag.AlignTop)
        for sequence, each in question.suggestion.items():
            if each in self.boxes:
                self.boxes[each].setCurrentText(sequence.title)
        scroller.setWidget(cards)
        super().__init__(parent, "Assign the sequences", f"{question.cause} Check each picture.", scroller)
        for box in self.boxes.values():
            box.currentIndexChanged.connect(lambda _, box=box: self._take_over(box))
        self._take_over(None)
        wanted = cards.sizeHint()
        self.resize(wanted.width() + 50, min(wanted.height() + 120, parent.height() - 40))

    def sequences(self) -> dict[Sequence, str]:
        keys = {box.currentText(): each.key for each, box in self.boxes.items()}
        return {sequence: keys.get(sequence.title, LEFT_OUT) for sequence in Sequence}

    def _card(self, series: Series, grey: np.ndarray | None) -> QWidget:
        card, picture = QWidget(), label("No picture", "quiet")
        picture.setFixedSize(_THUMBNAIL, _THUMBNAIL)
        picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        if grey is not None:
            image = QImage(grey.data, grey.shape[1], grey.shape[0], grey.shape[1], QImage.Format.Format_Grayscale8)
            fitting = (Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)
            picture.setPixmap(QPixmap.fromImage(image.scaled(picture.size(), *fitting)))
        box = self.boxes[series] = ChoiceBox()
        box.addItems(["Not used", *(sequence.title for sequence in Sequence)])
        box.setEnabled(grey is not None)
        title = label(picture.fontMetrics().elidedText(series.title, Qt.TextElideMode.ElideMiddle, _THUMBNAIL))
        title.setToolTip(f"<p>{escape(series.title)}</p>")
        column = QVBoxLayout(card)
        for widget in (picture, box, title, label(series.summary, "small", wrap=True)):
            column.addWidget(widget)
        return card

    def _take_over(self, changed: ChoiceBox | None) -> None:
        """A sequence has one series, so giving it to one takes it from the other."""
        for box in self.boxes.values():
            if changed and box is not changed and box.currentIndex() == changed.currentIndex():
                box.setCurrentIndex(0)
        self.buttons.button(Buttons.Open).setEnabled(any(box.currentIndex() for box in self.boxes.values()))
