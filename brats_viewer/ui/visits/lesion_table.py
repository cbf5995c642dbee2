"""Each lesion's size at the open visit and its changes, with a menu to correct its match."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QMenu, QToolButton, QVBoxLayout, QWidget

from brats_viewer.case.patient import Method, Patient, Sighting
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.response.comparison import Comparison
from brats_viewer.response.tracking import Track
from brats_viewer.text.response import EXTENT_TITLES, NOTHING, LesionRow, lesion_rows
from brats_viewer.text.words import listed
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.theme import label, styled
from brats_viewer.ui.visits.follow_up import FollowUp

_HEADINGS = ("Size", "From\nbaseline", "From\nnadir", "From\nlast visit")
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class LesionTable(QWidget):
    def __init__(self, desk: Desk, follow_up: FollowUp) -> None:
        super().__init__()
        self.rows: list[LesionRow] = []
        self._desk, self._follow_up, self._body = desk, follow_up, QWidget()
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.addWidget(self._body)

    def show_comparison(self, comparison: Comparison | None, prior: str | None) -> None:
        """At the open visit, with the sizes at the visit that has the key `prior`."""
        self._body.hide()
        self._body.deleteLater()
        self._body, self.rows = QWidget(), []
        self._column.addWidget(self._body)
        if comparison is None:
            return
        index = comparison.patient.keys.index(self._follow_up.key)
        self.rows, grid = lesion_rows(comparison, index), QGridLayout(self._body)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(0)
        grid.setColumnStretch(0, 1)
        for column, heading in enumerate(_HEADINGS if self.rows else ["None outlined."]):
            cell = label(heading, "small")
            cell.setAlignment(_RIGHT if column else Qt.AlignmentFlag.AlignBottom)
            grid.addWidget(cell, 0, column)
        then = _sizes_at(comparison, prior) if prior and prior in comparison.patient.keys else {}
        for row in self.rows:
            self._add(grid, row, comparison, index, then.get((row.track.id, row.extent), ""))
        if self.rows and index:
            by_volume = comparison.patient.criteria.method is Method.VOLUME
            of_what = f"Changes are of the {'volume' if by_volume else 'product of the diameters'}."
            grid.addWidget(label(of_what, "small"), grid.rowCount(), 0, 1, -1)

    def match_menu(self, comparison: Comparison, track: Track, index: int) -> QMenu:
        """For the lesions that `track` has at the visit numbered `index`."""
        menu, patient, seen = QMenu(self._body), comparison.patient, track.appearances[index]
        parts = seen.parts if seen else ()

        def offer(place: QMenu, title: str, lesion: Sighting, earlier: Sighting | None) -> None:
            change = partial(Patient.matching, lesion=lesion, earlier=earlier)
            place.addAction(title.replace("&", "&&"), partial(self._follow_up.try_to_change, change))

        for part in parts:
            place = menu.addMenu(f"Number {part.id} of this visit") if len(parts) > 1 else menu
            lesion = Sighting(patient.keys[index], part.id)
            for other in comparison.tracks:
                if other is not track and (last := _last_seen(other, patient, index)):
                    name = f"{other.id} {other.name}".strip()
                    offer(place, f"It is lesion {name} of {patient.visit(last.key).date}", lesion, last)
            if _last_seen(track, patient, index):
                offer(place, "It is a new lesion", lesion, None)
            if lesion in patient.matches:
                change = partial(Patient.matching_automatically, lesion=lesion)
                place.addAction("Match it automatically again", partial(self._follow_up.try_to_change, change))
        return menu

    def _add(self, grid: QGridLayout, row: LesionRow, comparison: Comparison, index: int, then: str) -> None:
        """Its title, its figures and its notes have a line each, since the panel is narrow."""
        line, seen = grid.rowCount(), row.track.appearances[index]
        is_new = row.role == "New" or bool(seen and seen.is_new)
        title = styled(QToolButton(), "new lesion" if is_new else "lesion")
        extent = f" · {EXTENT_TITLES[row.extent]}" if row.extent is Extent.FLAIR else ""
        title.setText(f"Lesion {row.track.id} · {'New' if is_new else row.role}{extent}")
        title.setToolTip("Go there")
        title.clicked.connect(partial(self._go_to, comparison, row.track, index))
        grid.addWidget(title, line, 0, 1, 2, Qt.AlignmentFlag.AlignLeft)
        if not (menu := self.match_menu(comparison, row.track, index)).isEmpty():
            match = styled(QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup), "match")
            match.setText("Correct match…")
            match.setMenu(menu)
            grid.addWidget(match, line, 2, 1, 2, _RIGHT)
        grid.addWidget(label(_size(row) or NOTHING, wrap=True), line + 1, 0)
        for column, words in enumerate((row.from_baseline, row.from_nadir, row.from_last), 1):
            grid.addWidget(label(words), line + 1, column, _RIGHT)
        own_ids = [str(part.id) for part in seen.parts] if seen else []
        notes = [row.track.name, row.note]
        if own_ids not in ([], [str(row.track.id)]):
            notes.append(f"number {listed(own_ids)} under This visit")
        if lines := "\n".join(filter(None, [then, "; ".join(filter(None, notes))])):
            grid.addWidget(label(lines, "small", wrap=True), line + 2, 0, 1, -1)
        grid.setRowMinimumHeight(line + 3, 4)

    def _go_to(self, comparison: Comparison, track: Track, index: int) -> None:
        """To where it was last, if it has gone."""
        for at in range(index, -1, -1):
            if (seen := track.appearances[at]) and seen.parts:
                self._go_to_focus(comparison, at, seen.parts[0].focus)
                return

    def _go_to_focus(self, comparison: Comparison, at: int, focus: tuple[int, ...]) -> None:
        case, summary, patient = self._desk.workspace.case, comparison.visits[at].summary, comparison.patient
        if case and summary:
            world = patient.transform(patient.keys[at], self._follow_up.key) @ np.array(summary.affine) @ [*focus, 1]
            self._desk.navigator.go_to_point(tuple(np.linalg.solve(case.study.grid.affine, world)[:3].tolist()))


def _size(row: LesionRow) -> str:
    """It wraps only between the diameters and the volume."""
    return ", ".join(each.replace(" ", "\N{NO-BREAK SPACE}") for each in (row.diameters, row.volume) if each != NOTHING)


def _sizes_at(comparison: Comparison, key: str) -> dict[tuple[int, Extent], str]:
    """By track and extent."""
    date, rows = comparison.patient.visit(key).date, lesion_rows(comparison, comparison.patient.keys.index(key))
    return {(row.track.id, row.extent): f"{_size(row)} on {date}" for row in rows if _size(row)}


def _last_seen(track: Track, patient: Patient, before: int) -> Sighting | None:
    for index in reversed(range(before)):
        if (seen := track.appearances[index]) and seen.parts:
            return Sighting(patient.keys[index], seen.parts[0].id)
    return None
