"""The 3D view. A helper process draws it, so a missing or broken OpenGL cannot harm the window."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from brats_viewer.core.geometry.boxes import middle
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.render import remote
from brats_viewer.render.camera import DIRECTIONS, Camera
from brats_viewer.render.slices import tumour_focus
from brats_viewer.runtime.jobs import Job
from brats_viewer.runtime.progress import Progress
from brats_viewer.runtime.worker import Worker
from brats_viewer.ui import theme
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.panes import annotations
from brats_viewer.ui.panes.annotations import Align
from brats_viewer.ui.view import Layout

NO_OPENGL = "The 3D view needs OpenGL, which is not available here.\nEverything else works without it."

_FIRST_CAMERA = Camera(azimuth_degrees=30, elevation_degrees=20)
_SETTLE_MS = 120
_LONGEST_SIDE_PIXELS = 1400


class VolumePane(QWidget):
    """One picture is drawn at a time; when it arrives, the next is asked for if anything has changed since."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.picture: QImage | None = None
        self.message = ""
        self._desk, self._worker = desk, Worker()
        self._camera = self._pictured_camera = _FIRST_CAMERA
        self._job: Job | None = None
        self._has_drawn = self._has_brain = False
        self._meshed_revision: int | None = None
        self._drawn: object = None
        self._grip = QPointF()
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._request)
        self.setMinimumSize(120, 100)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        desk.workspace.case_changed.connect(self._start)
        desk.workspace.segmentation_arrived.connect(self._face_tumour)
        for signal in (desk.workspace.step_finished, desk.workspace.activity.changed, desk.view.changed):
            signal.connect(self._request_soon)

    @property
    def is_current(self) -> bool:
        return self._job is None and self._drawn == self._wanted()

    def shut_down(self) -> None:
        self._settle.stop()
        if self._job:
            self._job.cancel()
        self._worker.close()

    def _start(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = self.picture = self._meshed_revision = self._drawn = None
        self._has_brain, self._camera = False, _FIRST_CAMERA
        self.update()
        self._request_soon()

    def _face_tumour(self) -> None:
        case = self._desk.workspace.case
        if case and self._camera is _FIRST_CAMERA:
            self._camera = Camera.facing(
                np.subtract(tumour_focus(case.study, case.mask.labels), middle(case.study.brain_box))
            )

    def _size(self) -> tuple[int, int]:
        ratio = min(self.devicePixelRatioF(), _LONGEST_SIDE_PIXELS / max(self.width(), self.height()))
        return round(self.width() * ratio), round(self.height() * ratio)

    def _wanted(self) -> object:
        case = self._desk.workspace.case
        return case and (case.mask.revision, self._camera, self._size(), self._desk.view.now.hidden)

    def _request_soon(self) -> None:
        self._settle.start()

    def _request(self) -> None:
        workspace, wanted = self._desk.workspace, self._wanted()
        case = workspace.case
        # The model and the brush have the cores first.
        if not case or self._job or workspace.activity.running or case.mask.in_stroke or not self.isVisible():
            return
        if wanted == self._drawn or self.message == NO_OPENGL:
            return
        study, revision, call = case.study, case.mask.revision, self._worker.call
        needs_brain, labels = not self._has_brain, None if revision == self._meshed_revision else case.mask.copy()
        camera, size, hidden = self._camera, self._size(), self._desk.view.now.hidden

        def work(progress: Progress) -> np.ndarray:
            if needs_brain:
                tissue = np.ascontiguousarray(study.brain[study.brain_box])
                call(remote.set_brain, tissue, study.brain_box, progress=progress)
            progress("Meshing", 0.3)
            if labels is not None:
                call(remote.set_tumour, Packed.of(labels), progress=progress)
            return call(remote.draw, camera, size, hidden, progress=progress)

        def done(pixels: np.ndarray) -> None:
            self.picture = QImage(pixels.data, *size, 3 * size[0], QImage.Format.Format_RGB888).copy()
            self._job, self._drawn, self._meshed_revision, self._pictured_camera = None, wanted, revision, camera
            self._has_brain = self._has_drawn = True
            self.message = ""
            self.update()
            self._request()

        self._job = workspace.jobs.start(work, done, lambda _: self._fail(wanted))

    def _fail(self, wanted: object) -> None:
        self._job = self.picture = self._meshed_revision = None
        self._has_brain, self._drawn = False, wanted
        self.message = "The 3D view stopped. Drag here to start it again." if self._has_drawn else NO_OPENGL
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        with QPainter(self) as painter:
            painter.fillRect(area, Qt.GlobalColor.black)
            if self.picture is None:
                annotations.text(painter, area, Align.AlignCenter, self.message or "Preparing the 3D view…")
            else:
                fitted = QRectF(QPointF(), self.picture.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
                fitted.moveCenter(area.center())
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(fitted, self.picture)
                if (case := self._desk.workspace.case) and case.study.pose.in_doubt:
                    where = Align.AlignBottom | Align.AlignLeft
                    annotations.text(painter, area, where, case.study.pose.caption, theme.WARNING)
                else:
                    self._draw_compass(painter, QPointF(42, area.height() - 42))
            annotations.text(painter, area, Align.AlignTop | Align.AlignLeft, "3D", theme.TEXT)

    def _draw_compass(self, painter: QPainter, centre: QPointF) -> None:
        for letter, direction in DIRECTIONS.items():
            right, up, towards = self._pictured_camera.axes() @ direction
            if abs(towards) < 0.95:
                arm, colour = QPointF(right, -up), theme.TEXT if towards > -0.01 else theme.FAINT
                painter.setPen(colour)
                painter.drawLine(centre, centre + arm * 22)
                annotations.text_at(painter, centre + arm * 22 + arm * (9 / np.hypot(right, up)), letter, colour)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._request_soon()

    def showEvent(self, event: QShowEvent) -> None:
        self._request_soon()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._grip = event.position() - self._grip, event.position()
        if event.buttons() & Qt.MouseButton.RightButton:
            self._zoom(np.exp(-moved.y() / 150))
            return
        elevation = float(np.clip(self._camera.elevation_degrees + moved.y() / 2, -90, 90))
        self._camera = Camera(self._camera.azimuth_degrees - moved.x() / 2, elevation, self._camera.zoom)
        self._request()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom(1.15 ** (event.angleDelta().y() / 120))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._desk.navigator.toggle_large(Layout.VOLUME)

    def _zoom(self, factor: float) -> None:
        self._camera = replace(self._camera, zoom=float(np.clip(self._camera.zoom * factor, 0.5, 4)))
        self._request()
