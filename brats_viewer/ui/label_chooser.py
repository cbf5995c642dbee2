"""Ask what each value of a label map means, with a picture of it."""

from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from brats_viewer.core.geometry.boxes import extent, middle
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.label_schemes import label_word
from brats_viewer.core.labels import BACKGROUND, Compartment
from brats_viewer.core.segmentation import UNDIVIDED
from brats_viewer.core.study import Sequence, Study
from brats_viewer.intake.entries import Entry, file_on_disk
from brats_viewer.intake.label_maps.loading import question_for_review
from brats_viewer.intake.label_maps.question import AmbiguousLabels, ValueInQuestion
from brats_viewer.render.picture import Framing, slice_picture
from brats_viewer.render.slices import colour_table, to_grey
from brats_viewer.runtime.progress import Progress
from brats_viewer.text.words import millilitres
from brats_viewer.ui.panel.widgets import ChoiceBox
from brats_viewer.ui.theme import label, swatch
from brats_viewer.ui.workspace import Workspace

_PIXELS = 190
_COLUMNS = 2
_OUTLINE = "#ff5a4d"  # no compartment's colour, so that it suggests none
_SHOWN = (Sequence.T1C, Sequence.FLAIR, Sequence.T2, Sequence.T1)
Buttons = QDialogButtonBox.StandardButton


class Picture(NamedTuple):
    sequence: Sequence
    image: Image.Image


def review_labels(workspace: Workspace) -> None:
    """Let the user change how the open case's label map was read."""
    case = workspace.case
    if case is None or case.mask.segmentation.path is None:
        return
    study, used = case.study, case.mask.segmentation
    # Of a file in a zip, `path` is the zip's.
    in_zip = (
        entry for entry in study.label_maps if file_on_disk(entry).resolve() == used.path and entry.name == used.name
    )
    path = next(in_zip, case.mask.segmentation.path)
    workspace.activity.start(
        "Reading the label map",
        lambda _: question_for_review(path, study, dict(used.mapping)),
        partial(workspace.labels_in_question.emit, path),
        workspace.notices.show_error,
    )


def ask_about_labels(window: QWidget, workspace: Workspace, path: Entry, question: AmbiguousLabels) -> None:
    """Show the question about the file at `path`, and use the file with the answer if its patient is still open."""
    case = workspace.case
    if case is None:
        return

    def use(meanings: dict[int, str]) -> None:
        if workspace.case is case:
            workspace.use_label_map(path, meanings)

    def show(pictures: dict[int, list[Picture]]) -> None:
        chooser = LabelChooser(window, question, pictures)
        chooser.accepted.connect(lambda: use(chooser.meanings()))
        chooser.open()

    work = partial(_value_pictures, case.study, question)
    workspace.activity.start("Making pictures", work, show, workspace.notices.show_error)


def _value_pictures(study: Study, question: AmbiguousLabels, progress: Progress) -> dict[int, list[Picture]]:
    """Each value outlined on two sequences, in the axial slice that holds most of it. Slow, so for a job."""
    sequences = [sequence for sequence in _SHOWN if sequence in study.scans][:2]
    frame, colours = Framing.of(study, Plane.AXIAL, zoom=1.1), colour_table({1: _OUTLINE}, 0.12)
    pictures: dict[int, list[Picture]] = {}
    for done, each in enumerate(question.values):
        progress("Making pictures", done / len(question.values))
        box, index = each.voxels.box, round(middle(study.brain_box)[2])
        if all(extent(box)):
            index = box[2].start + int(each.voxels.values().sum(axis=(0, 1)).argmax())
        outline = np.ascontiguousarray(Plane.AXIAL.cut(each.voxels.full(study.grid.shape), index))
        pictures[each.value] = []
        for sequence in sequences:
            scan = study.scans[sequence]
            grey = to_grey(Plane.AXIAL.cut(scan.array, index), scan.window)
            pictures[each.value].append(Picture(sequence, slice_picture(frame, grey, outline, colours, _PIXELS)))
    return pictures


class LabelChooser(QDialog):
    """`boxes` holds the choice for each value. It can be accepted once all are made and one is not "Ignore"."""

    def __init__(self, parent: QWidget, question: AmbiguousLabels, pictures: dict[int, list[Picture]]) -> None:
        super().__init__(parent)
        self.setWindowTitle("What does each value mean?")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.boxes: dict[int, ChoiceBox] = {}
        self.buttons = QDialogButtonBox(Buttons.Ok | Buttons.Cancel)
        self.buttons.button(Buttons.Ok).setText("Use the label map")
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        cards, scroller = QWidget(), QScrollArea(widgetResizable=True)
        grid = QGridLayout(cards)
        for place, each in enumerate(question.values):
            grid.addWidget(self._card(each, pictures[each.value]), *divmod(place, _COLUMNS), Qt.AlignmentFlag.AlignTop)
        scroller.setWidget(cards)
        is_prefilled = any(each.suggestion is not None for each in question.values)
        advice = " Check each choice against its pictures." if is_prefilled else ""
        cause = label(question.cause + advice, "strong", wrap=True)
        column = QVBoxLayout(self)
        for widget in (cause, scroller, self.buttons):
            column.addWidget(widget)
        self._allow_when_answered()
        width = cards.sizeHint().width() + 50
        height = cards.sizeHint().height() + cause.heightForWidth(width - 30) + 80
        self.resize(width, min(height, parent.height() - 40))

    def meanings(self) -> dict[int, str]:
        """As `load_label_map` takes them."""
        return {value: label_word(box.currentData()) for value, box in self.boxes.items()}

    def _card(self, each: ValueInQuestion, pictures: list[Picture]) -> QWidget:
        box = self.boxes[each.value] = ChoiceBox()
        box.setPlaceholderText("Choose…")
        box.setAccessibleName(f"Meaning of value {each.value}")
        for compartment in Compartment:
            box.addItem(swatch(compartment.colour), compartment.title, int(compartment))
        box.addItem("Whole tumour, undivided", UNDIVIDED)
        box.addItem("Ignore", BACKGROUND)
        box.setCurrentIndex(-1 if each.suggestion is None else box.findData(int(each.suggestion)))
        box.currentIndexChanged.connect(self._allow_when_answered)
        card, row = QWidget(), QHBoxLayout()
        for picture in pictures:
            row.addWidget(_shown(picture))
        name = f" “{each.name[:30]}”" if each.name else ""
        column = QVBoxLayout(card)
        column.setContentsMargins(4, 2, 4, 2)
        column.setSpacing(3)
        column.addWidget(label(f"Value {each.value}{name}, {millilitres(each.volume_ml)}", "strong"))
        column.addLayout(row)
        column.addWidget(label(f"{each.appearance[:1].upper()}{each.appearance[1:]}.", "small", wrap=True))
        column.addWidget(box)
        return card

    def _allow_when_answered(self) -> None:
        chosen = [box.currentData() for box in self.boxes.values()]
        self.buttons.button(Buttons.Ok).setEnabled(None not in chosen and any(chosen))


def _shown(picture: Picture) -> QWidget:
    content, view = picture.image.tobytes(), label()
    view.setPixmap(QPixmap.fromImage(QImage(content, _PIXELS, _PIXELS, 3 * _PIXELS, QImage.Format.Format_RGB888)))
    view.setFixedSize(_PIXELS, _PIXELS)
    corners = QGridLayout(view)
    corners.setContentsMargins(3, 1, 3, 1)
    corners.addWidget(label(picture.sequence.title, "small"), 0, 0, Qt.AlignmentFlag.AlignTop)
    return view
