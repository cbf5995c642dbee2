"""The reader's part in the report, from the main window: key images, the report's window, and what is outdated."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from brats_viewer.case.results import Results
from brats_viewer.core.remarks import MOST_KEY_IMAGES, KeyImage
from brats_viewer.render.channels import CHANNEL_TITLES
from brats_viewer.text.findings import IMPRESSION_OUTDATED, findings_of, is_impression_outdated
from brats_viewer.ui import signing
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.export_dialogs import ExportDialogs
from brats_viewer.ui.notices import Notice
from brats_viewer.ui.report.window import ReportWindow
from brats_viewer.ui.series.reported import ReportedValues
from brats_viewer.ui.settings import Settings

_OUTDATED = (
    "The outline or the measurements changed after you edited the findings. "
    "Until you review your text, the report has the automatic paragraph."
)


class Reporting:
    def __init__(self, parent: QWidget, desk: Desk, settings: Settings, exports: ExportDialogs) -> None:
        self.dialog: ReportWindow | None = None
        self._parent, self._workspace, self._view = parent, desk.workspace, desk.view
        self._settings, self._exports = settings, exports
        self._told = ""
        self._values = ReportedValues(desk)
        self._workspace.results.changed.connect(self._watch_findings)

    def show_report(self) -> None:
        if self._workspace.case and self.dialog is None:
            self.dialog = ReportWindow(
                self._parent, self._workspace, self._workspace.case, self.sign_off, self._exports.report
            )
            self.dialog.finished.connect(self._forget_dialog)
            self.dialog.open()

    def sign_off(self) -> None:
        signing.sign_off(self._parent, self._workspace, self._settings)

    def save_text(self) -> None:
        """Put into the case what was typed a moment ago."""
        if self.dialog:
            self.dialog.editor.save()

    def bookmark(self) -> None:
        case, view, told = self._workspace.case, self._view.now, self._workspace.notices.told
        if case is None:
            return
        if not view.is_plain or view.fused or view.active_channel not in CHANNEL_TITLES:
            told.emit(
                "A key image is a plain slice of the four sequences. Save this view with File > Export, as a PNG."
            )
            return
        axis, images = view.plane.axis, case.remarks.key_images
        index = int(view.crosshair[axis])
        rulers = [each.points for each in view.rulers if each.plane is view.plane and each.points[0][axis] == index]
        window = view.windows.get(view.active_channel)
        image = KeyImage(
            axis,
            index,
            view.active_channel,
            window and (float(window[0]), float(window[1])),
            tuple(map(float, view.centre)),
            view.zoom,
            view.show_overlay,
            tuple(tuple(tuple(map(float, point)) for point in ruler) for ruler in rulers),
        )
        if image in (replace(each, caption="") for each in images):
            told.emit("This view is a key image already.")
        elif len(images) == MOST_KEY_IMAGES:
            told.emit(f"The report takes {MOST_KEY_IMAGES} key images. Remove one under File > Report.")
        else:
            self._workspace.enter(remarks=replace(case.remarks, key_images=(*images, image)))
            told.emit(f"Key image {len(images) + 1}: {image.title}. Give it a caption under File > Report.")

    def _forget_dialog(self) -> None:
        self.dialog = None

    def _watch_findings(self) -> None:
        results = self._workspace.results
        if results.latest and not results.is_current:
            return
        caution = _caution(results.latest) if results.latest else ""
        if not caution:
            self._workspace.notices.remove("findings")
        elif caution != self._told:
            self._workspace.notices.show("findings", Notice(caution, "caution", (("Review…", self.show_report),)))
        self._told = caution


def _caution(results: Results) -> str:
    if results.snapshot.remarks.findings and findings_of(results).outdated:
        return _OUTDATED
    return IMPRESSION_OUTDATED if is_impression_outdated(results.snapshot) else ""
