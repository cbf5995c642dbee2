"""Puts the parts of the follow-up together, and has its part of the action table."""

import datetime
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QTabWidget, QWidget

from brats_viewer.case.patient import Patient, Visit
from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.errors import InputError
from brats_viewer.export.report.style import chosen_style
from brats_viewer.segmentation.models.library import find_card
from brats_viewer.ui import dialogs
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.export_dialogs import ExportDialogs
from brats_viewer.ui.menus.action import SEPARATOR, Action, Menu
from brats_viewer.ui.opener import Opener
from brats_viewer.ui.settings import Settings
from brats_viewer.ui.view import Layout
from brats_viewer.ui.visits.follow_up import TOPIC, FollowUp
from brats_viewer.ui.visits.linking import Linker
from brats_viewer.ui.visits.panel import FollowUpPanel
from brats_viewer.ui.visits.prior import Prior
from brats_viewer.ui.visits.record_dialog import RecordDialog
from brats_viewer.ui.visits.side_by_side import SideBySide
from brats_viewer.ui.visits.sign_dialog import SignDialog
from brats_viewer.ui.visits.timeline import Timeline
from brats_viewer.workflows.visits import date_of, refresh_summary, start_patient


class Visits(QObject):
    """The window places its `timeline`, its `panes` and its `tabs`, which hold the side panel."""

    def __init__(self, window: QWidget, desk: Desk, opener: Opener, settings: Settings, exports: ExportDialogs) -> None:
        super().__init__(window)
        self._window, self._desk, self._workspace = window, desk, desk.workspace
        self._opener, self._settings, self._exports = opener, settings, exports
        self._going_to: tuple[str, np.ndarray, float] | None = None
        self.follow_up = FollowUp(self, desk.workspace)
        self.prior = Prior(desk, self.follow_up)
        self.linker = Linker(window, self.follow_up, opener, self.prior.choose)
        self.panes = SideBySide(desk, self.follow_up, self.prior)
        self.timeline = Timeline(self.follow_up, self.prior, self.open_visit, self.linker.unlink)
        self.tabs = QTabWidget(documentMode=True, tabBarAutoHide=True)
        # At once: not for one frame may one visit's picture stand under another's date.
        self.follow_up.changed.connect(self._show_date)
        self.prior.changed.connect(desk.schedule_redraw)
        desk.workspace.case_changed.connect(self._arrive)

    def finish(self, own_panel: QWidget, actions: dict[str, QAction]) -> None:
        """Once the `actions` exist. `own_panel` is the side panel of the open visit."""
        self.panel = FollowUpPanel(self._desk, self.follow_up, self.prior, actions)
        self.panel.setParent(self.tabs)
        self.panel.hide()
        self.timeline.add_switches(actions)
        self.tabs.addTab(own_panel, "This visit")
        self.tabs.setFixedWidth(own_panel.maximumWidth())
        self._desk.redraw.connect(self._refresh)

    def add_prior(self, path: Path) -> None:
        """Ask whether to link the visits in the folder or zip `path` with the open study. It returns at once."""
        self.linker.add_prior(path)

    def open_visit(self, key: str) -> None:
        """At the same place in the head."""
        case, patient, view = self._workspace.case, self.follow_up.patient, self._desk.view.now
        if case and patient and key != self.follow_up.key:
            world = patient.transform(self.follow_up.key, key) @ case.study.grid.affine @ [*view.crosshair, 1]
            self._going_to = (key, world, view.zoom)
            self._opener.open_study(lambda progress: self.follow_up.case_of(key, progress).study)

    def menu(self) -> Menu:
        follow_up, prior, workspace = self.follow_up, self.prior, self._workspace

        def switch(name: str, title: str, field: str, key: str) -> Action:
            return Action(name, title, partial(prior.toggle, field), (key,), has_prior, partial(prior.is_on, field))

        def has_prior() -> bool:
            return prior.visit is not None

        def can_sign() -> bool:
            compared = follow_up.compared
            return bool(compared and compared.response and workspace.can_sign and not follow_up.measuring)

        def is_side_by_side() -> bool:
            return self._desk.view.now.layout is Layout.PRIOR

        yield Action("find_visits", "Find this patient’s other visits…", self.linker.find_visits)
        yield Action("add_prior", "Add a prior from a folder…", self._choose_folder)
        yield Action("add_prior_zip", "Add a prior from a zip…", self._choose_zip)
        yield Action("unlink", "Unlink this visit…", lambda: self.linker.unlink(follow_up.key), enabled=has_prior)
        yield Action(
            "other_study",
            "Open another study of this folder…",
            self._opener.choose_other_study,
            enabled=lambda: workspace.case and workspace.case.study.number is not None,
        )
        yield SEPARATOR
        for name, title, key, direction in (("earlier", "Earlier", "Left", -1), ("later", "Later", "Right", 1)):
            step, near = partial(self._step, direction), partial(self._neighbour, direction)
            yield Action(f"{name}_visit", f"{title} visit", step, (f"Alt+{key}",), near)
            against = partial(prior.step, direction)
            yield Action(f"{name}_prior", f"{title} prior", against, (f"Alt+Shift+{key}",), has_prior)
        yield SEPARATOR
        yield Action("side_by_side", "Side by side with the prior", prior.show, ("F9",), has_prior, is_side_by_side)
        yield switch("flicker", "Flicker between the two", "is_flickered", "Z")
        yield switch("prior_outline", "Show the prior’s outline", "shows_outline", "Shift+S")
        yield switch("change_map", "Show what is new and gone", "shows_change_map", "Shift+C")
        yield SEPARATOR
        yield Action("visit_record", "Dates, treatments and status…", self._enter_record)
        yield Action("outline_alike", "Outline all visits with one model…", self._outline_alike, (), self._can_outline)
        yield Action("sign_response", "Confirm or change the response…", self._sign, enabled=can_sign)
        yield Action(
            "export_comparison",
            "Export the comparison as PDF…",
            self._export,
            enabled=lambda: has_prior() and follow_up.compared and not follow_up.measuring,
        )

    def _refresh(self) -> None:
        patient = self.follow_up.patient
        is_followed = bool(patient and (len(patient.visits) > 1 or patient.treatments))
        if is_followed and self.tabs.count() == 1:
            self.tabs.setCurrentIndex(self.tabs.addTab(self.panel, "Follow-up"))
        elif not is_followed and self.tabs.count() > 1:
            self.tabs.removeTab(1)
        self.timeline.refresh()
        self.panel.refresh()

    def _show_date(self) -> None:
        visit = self.follow_up.visit
        self._desk.visit_date = str(visit.date) if visit else ""
        self._desk.has_later_visit = bool(visit and self._neighbour(1))
        self._desk.schedule_redraw()

    def _arrive(self) -> None:
        going_to, self._going_to, case = self._going_to, None, self._workspace.case
        if case and going_to and going_to[0] == self.follow_up.key:
            self._desk.view.set(zoom=going_to[2])
            self._desk.navigator.go_to_point(tuple(np.linalg.solve(case.study.grid.affine, going_to[1])[:3].tolist()))
        self._desk.redraw.emit()

    def _neighbour(self, direction: int) -> str | None:
        keys = self.follow_up.patient.keys if self.follow_up.patient and self.follow_up.visit else []
        place = keys.index(self.follow_up.key) + direction if keys else -1
        return keys[place] if 0 <= place < len(keys) else None

    def _step(self, direction: int) -> None:
        if key := self._neighbour(direction):
            self.open_visit(key)

    def _choose_folder(self) -> None:
        self._add_chosen(partial(QFileDialog.getExistingDirectory, self._window, "Add a prior from a folder"))

    def _choose_zip(self) -> None:
        self._add_chosen(lambda start: QFileDialog.getOpenFileName(self._window, "Add a prior", start, "*.zip")[0])

    def _add_chosen(self, choose: Callable[[str], str]) -> None:
        case = self._workspace.case
        if case and (path := choose(str(case.study.folder.parent))) and self._workspace.case is case:
            self.add_prior(Path(path))

    def _enter_record(self) -> None:
        if (case := self._workspace.case) is None:
            return
        follow_up, key, date = self.follow_up, self.follow_up.key, date_of(case.study)
        patient = follow_up.patient or Patient((Visit(key, date or datetime.date.min),))

        def store(date: datetime.date, change: Callable[[Patient], Patient]) -> None:
            if self._workspace.case is not case:
                raise InputError("Another study has been opened meanwhile, so nothing was saved.")
            if follow_up.patient is None:
                start_patient(case.study, date)
                follow_up.reload()
            follow_up.change(change)

        RecordDialog(self._window, patient, key, bool(follow_up.patient or date), store).ask()

    def _sign(self) -> None:
        if compared := self.follow_up.compared:
            SignDialog(self._window, self.follow_up, compared, self._settings).ask()

    def _can_outline(self) -> bool:
        return bool(self.prior.visit and self.follow_up.compared and not self.follow_up.measuring)

    def _outline_alike(self) -> None:
        if (comparison := self.follow_up.comparison) is None:
            return
        try:
            card = find_card(self._workspace.options.model)
        except InputError as error:
            self._workspace.notices.show_error(error, topic=TOPIC)
            return
        unlike = [each.visit for each in comparison.visits if each.summary and each.summary.model_sha256 != card.sha256]
        question = (
            f"Outline {', '.join(str(visit.date) for visit in unlike)} with {card.title}?\n\n"
            "This replaces their outlines and your corrections. Undo, in each visit, brings them back. "
            "A visit that is signed off is left as it is."
        )
        if not unlike:
            self._workspace.notices.told.emit(f"Every visit is outlined with {card.title} already.")
        elif dialogs.confirm(self._window, question, "Outline them") and self.follow_up.comparison is comparison:
            self.follow_up.outline_again({visit.key for visit in unlike})

    def _export(self) -> None:
        workspace, patient = self._workspace, self.follow_up.patient
        results = workspace.results.latest

        def make(snapshot: Snapshot) -> bytes:
            from brats_viewer.export.comparison import COMPARISON_PDF
            from brats_viewer.workflows.comparing import stored_comparison_files

            assert patient is not None
            refresh_summary(snapshot.study, results)
            return stored_comparison_files(patient, chosen_style(), call=workspace.worker.call)[1][COMPARISON_PDF]

        if workspace.save():
            self._exports.file("comparison", ".pdf", make)
        else:
            error = InputError("It is made from the stored visits, and the latest changes could not be stored.")
            workspace.notices.show_error(error, "The comparison was not exported.", TOPIC)
