"""Export from the window, off its thread."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QProgressDialog, QWidget

from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.errors import InputError, describe
from brats_viewer.runtime.files import AlreadyThere, check_destinations, write_paths
from brats_viewer.runtime.progress import Progress
from brats_viewer.ui import dialogs
from brats_viewer.ui.notices import Notice
from brats_viewer.ui.workspace import Workspace

Write = Callable[[Snapshot, bool], tuple[list[Path], list[str]]]
"""Given whether it may replace files, it writes them, and returns their paths and notes for the reader."""

_FAILED = "export failed"  # a topic that outlasts the patient, unlike "export"
_MOST_NAMED = 12


class Exporter(QObject):
    """Each export is of the case as it is once any running segmentation or tool has ended."""

    _idle = Signal()

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self._running: list[Path] = []
        self._failures: dict[Path, str] = {}

    def export(self, kind: str, place: Path, overwrite: bool, **options: Any) -> None:
        """`kind` and `options` are those of an export `Request`."""
        workspace = self._workspace

        def write(snapshot: Snapshot, overwrite: bool) -> tuple[list[Path], list[str]]:
            from brats_viewer.export.formats import Export, Request
            from brats_viewer.workflows.dicom_objects import lineage_of

            request = Request({kind: place}, **options)
            request.check(snapshot.study, snapshot.input_files, overwrite)
            export = Export(snapshot, request, workspace.results.compute, workspace.worker.call, lineage_of=lineage_of)
            return export.write(overwrite), export.notes()

        self._start(place, write, overwrite, needs_outline=True)

    def save(self, path: Path, overwrite: bool, make: Callable[[Snapshot], bytes]) -> None:
        def write(snapshot: Snapshot, overwrite: bool) -> tuple[list[Path], list[str]]:
            check_destinations([path], snapshot.input_files, overwrite)
            write_paths({path: make(snapshot)}, snapshot.input_files, overwrite)
            return [path], []

        self._start(path, write, overwrite, needs_outline=False)

    def finish(self) -> bool:
        """Wait for the exports before quitting. Returns whether to quit, which a failure leaves to the user."""
        if not self._running:
            return True
        awaited = list(self._running)
        waiting = QProgressDialog("Finishing the export before quitting…", "Do not quit", 0, 0, self._window)
        waiting.setWindowModality(Qt.WindowModality.WindowModal)
        self._idle.connect(waiting.accept)
        waiting.exec()
        waiting.deleteLater()
        failures = [self._failures[place] for place in awaited if place in self._failures]
        return not self._running and (not failures or dialogs.confirm(self._window, "\n".join(failures), "Quit anyway"))

    def _start(self, place: Path, write: Write, overwrite: bool, *, needs_outline: bool) -> None:
        case = self._workspace.case

        def begin() -> None:
            assert case is not None
            if needs_outline and case.mask.is_blank:
                self._end(place, error=InputError("Nothing was outlined."))
                return
            case.mask.end_stroke()
            self._run(place, write, case.snapshot(), overwrite)

        if case:
            self._running.append(place)
            self._workspace.notices.show("export", Notice(f"Saving {place}…", "information"))
            self._workspace.activity.after(begin)

    def _run(self, place: Path, write: Write, snapshot: Snapshot, overwrite: bool) -> None:
        def work(_: Progress) -> Notice:
            paths, notes = write(snapshot, overwrite)
            names = ", ".join(path.name for path in paths) if len(paths) <= _MOST_NAMED else f"{len(paths)} files"
            saved = paths[0] if len(paths) == 1 else f"{names} in {place}"
            return Notice("\n".join([f"Saved {saved}", *notes]), "caution" if notes else "information")

        def failed(error: Exception) -> None:
            if not isinstance(error, AlreadyThere):
                self._end(place, error=error)
            elif dialogs.confirm(self._window, "\n".join(["Already there:", *_listed(error.paths)]), "Replace"):
                self._run(place, write, snapshot, overwrite=True)
            else:
                self._end(place, Notice("Nothing was saved or replaced.", "information"))

        self._workspace.jobs.start(work, lambda notice: self._end(place, notice), failed)

    def _end(self, place: Path, outcome: Notice | None = None, error: Exception | None = None) -> None:
        notices = self._workspace.notices
        self._running.remove(place)
        if _FAILED not in notices.shown:
            self._failures.clear()  # they were dismissed
        self._failures.pop(place, None)
        if error:
            self._failures[place] = f"{place.name} was not saved. {describe(error)}"
        if self._running and not outcome:
            outcome = Notice(f"Saving {self._running[-1]}…", "information")
        failure = Notice("\n".join(self._failures.values()), "error") if self._failures else None
        for topic, notice in (("export", outcome), (_FAILED, failure)):
            notices.show(topic, notice) if notice else notices.remove(topic)
        if not self._running:
            self._idle.emit()


def _listed(paths: list[Path]) -> list[str]:
    others = len(paths) - _MOST_NAMED
    return [*map(str, paths[:_MOST_NAMED]), *([f"and {others} more"] if others > 0 else [])]
