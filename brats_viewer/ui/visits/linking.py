"""Offer, add, link and unlink visits. The reader confirms each link, and goes on working while it is made."""

import datetime
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QWidget

from brats_viewer.core.errors import InputError, describe
from brats_viewer.core.study import Study
from brats_viewer.runtime.jobs import Job
from brats_viewer.runtime.progress import Progress
from brats_viewer.text.words import listed
from brats_viewer.ui import dialogs
from brats_viewer.ui.notices import Notice
from brats_viewer.ui.opener import Opener
from brats_viewer.ui.visits.follow_up import TOPIC, FollowUp
from brats_viewer.ui.visits.link_dialog import Confirmed, LinkDialog
from brats_viewer.workflows.linking import Candidate, Links, offered_visits, visits_at, whose
from brats_viewer.workflows.visits import date_of, unlink_visit

T = TypeVar("T")
_OFFER, _BUSY, _REFUSED = "visits offered", "visits busy", "visits refused"
_DATES_NAMED = 4


class Linker:
    """Its steps take turns: reading a folder, the reader's answer, and each link.

    `show` gets the key of the visit that is to stand beside the open one.
    """

    def __init__(self, window: QWidget, follow_up: FollowUp, opener: Opener, show: Callable[[str], None]) -> None:
        self.dialog: LinkDialog | None = None
        self._window, self._follow_up, self._opener, self._show = window, follow_up, opener, show
        self._workspace, self._notices = follow_up.workspace, follow_up.workspace.notices
        self._waiting: deque[Callable[[], None]] = deque()
        self._job: Job | None = None
        self._workspace.case_changed.connect(self._start)

    @property
    def is_busy(self) -> bool:
        return bool(self._job or self.dialog)

    def add_prior(self, path: Path) -> None:
        """Read the visits in the folder or zip `path`, and ask whether to link them with the open study."""
        if case := self._workspace.case:
            self._notices.remove(_REFUSED)
            work = partial(visits_at, path, case.study, call=self._workspace.worker.call)
            self._then(lambda: self._run(f"Reading {path.name}…", work, self._ask, f"{path.name} was not added."))

    def find_visits(self) -> None:
        """Among the stored cases and in the open study's folder, and ask whether to link them."""

        def found(candidates: Sequence[Candidate]) -> None:
            if candidates:
                self._ask(candidates)
            else:
                self._notices.told.emit("No other visit is stored under this id. Add a prior from its folder.")

        if case := self._workspace.case:
            work = partial(offered_visits, case.study, call=self._workspace.worker.call)
            self._then(lambda: self._run("Looking for visits…", work, found, "No visits were found."))

    def unlink(self, key: str) -> None:
        if (patient := self._follow_up.patient) is None:
            return
        question = (
            f"Unlink the visit of {patient.visit(key).date}?\n\nIts scans and its stored outline stay. "
            "The date, steroids and status that were entered for it go, and so does its signed response."
        )
        if dialogs.confirm(self._window, question, "Unlink"):
            self._change_links(partial(unlink_visit, patient.id, key))

    def _start(self) -> None:
        self._waiting.clear()
        if self._job:
            self._job.cancel()
        if self.dialog:
            self.dialog.reject()
        self._job = None
        self._notices.remove(_OFFER, _BUSY, _REFUSED)
        is_whole_patient, self._opener.opens_whole_patient = self._opener.opens_whole_patient, False
        if case := self._workspace.case:
            work = partial(offered_visits, case.study, call=self._workspace.worker.call)
            self._run("", work, partial(self._offer, is_whole_patient), "")

    def _offer(self, at_once: bool, candidates: Sequence[Candidate]) -> None:
        if not candidates:
            return
        dates = [str(each.date or "undated") for each in candidates]
        named = listed(dates) if len(dates) <= _DATES_NAMED else f"{dates[0]} to {dates[-1]}"
        text = f"This patient seems to have {'other visits' if len(dates) > 1 else 'another visit'}: {named}."
        link = partial(self._then, partial(self._ask, candidates))
        self._notices.show(_OFFER, Notice(text, "information", (("Link…", link),)))
        if at_once:
            self._ask(candidates)

    def _ask(self, candidates: Sequence[Candidate]) -> None:
        if (case := self._workspace.case) is None:
            return
        study, visit = case.study, self._follow_up.visit
        own = Candidate(whose(study), visit.date if visit else date_of(study), lambda _: study)
        self.dialog = LinkDialog(self._window, own, self._follow_up.patient, candidates, partial(self._link, study))
        self.dialog.finished.connect(self._answered)
        self.dialog.ask()

    def _answered(self) -> None:
        self.dialog = None
        self._next()

    def _link(self, study: Study, own_date: datetime.date, confirmed: Confirmed) -> None:
        """The nearest first, since that is the one to be shown."""
        links, linked = Links(), list[str]()
        self._notices.remove(_OFFER, _REFUSED)

        def work(candidate: Candidate, date: datetime.date, progress: Progress) -> str:
            other = candidate.load(progress)
            key = links.add(study, own_date, other, date, progress)
            self._follow_up.keep(key, other)
            return key

        def done(date: datetime.date, key: str) -> None:
            linked.append(str(date))
            named = listed(sorted(linked)) if len(linked) <= _DATES_NAMED else f"{len(linked)} visits"
            self._follow_up.reload()
            self._notices.show(TOPIC, Notice(f"Linked with {named}.", "information", (("Undo the link", undo),)))
            if len(linked) == 1 and key in [visit.key for visit in self._follow_up.others]:
                self._show(key)

        def undo() -> None:
            self._waiting.clear()
            self._then(partial(self._change_links, links.undo))

        for candidate, date in sorted(confirmed, key=lambda each: (each[1] > own_date, abs(each[1] - own_date))):
            doing, refusal = f"Aligning the visit of {date}…", f"The visit of {date} was not linked."
            self._then(partial(self._run, doing, partial(work, candidate, date), partial(done, date), refusal))

    def _change_links(self, change: Callable[[], object]) -> None:
        try:
            change()
            self._notices.remove(TOPIC)
        except InputError as error:
            self._notices.show_error(error, "Nothing was unlinked.", TOPIC)
        self._follow_up.reload()

    def _run(self, doing: str, work: Callable[[Progress], T], on_done: Callable[[T], None], refusal: str) -> None:
        """Without a `refusal`, nobody asked for the work, and its failure is not told."""

        def end(outcome: Callable[[], None]) -> None:
            self._job = None
            self._notices.remove(_BUSY)
            outcome()
            self._next()

        def refuse(error: Exception) -> None:
            if refusal:
                earlier = [self._notices.shown[_REFUSED].text] if _REFUSED in self._notices.shown else []
                self._notices.show(_REFUSED, Notice("\n".join([*earlier, f"{refusal} {describe(error)}"]), "error"))

        if doing:
            self._notices.show(_BUSY, Notice(doing, "information", dismissible=False))
        self._job = self._workspace.jobs.start(
            work, lambda result: end(partial(on_done, result)), lambda error: end(partial(refuse, error))
        )

    def _then(self, step: Callable[[], None]) -> None:
        self._waiting.append(step)
        self._next()

    def _next(self) -> None:
        while self._waiting and not self.is_busy:
            self._waiting.popleft()()
