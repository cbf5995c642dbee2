"""Moving about in the open patient."""

import numpy as np

from brats_viewer.core.geometry.boxes import Voxel, middle
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.study import reference_of
from brats_viewer.editing.brush import nearest_voxel
from brats_viewer.features.lesions.findings import Lesion
from brats_viewer.render.sections import Section, Turn
from brats_viewer.render.slices import tumour_focus
from brats_viewer.text.words import millilitres
from brats_viewer.ui.series.shelf import Shelf
from brats_viewer.ui.view import ZOOM_LIMITS, Layout, Point, View, ViewState, usual_tiles
from brats_viewer.ui.workspace import Workspace


class Navigator:
    def __init__(self, workspace: Workspace, view: ViewState, shelf: Shelf) -> None:
        self._workspace, self._view, self.section = workspace, view, shelf.section
        self._place = -1
        self._reader_has_moved = False
        self.was_beside_prior = False
        self._first_view: Voxel | None = None
        workspace.results.changed.connect(self._show_first_diameters)
        workspace.case_changed.connect(self._start)
        workspace.segmentation_arrived.connect(self._show_new_segmentation)

    def move_crosshair(self, point: Point) -> None:
        if case := self._workspace.case:
            self._reader_has_moved = True
            last = np.subtract(case.study.grid.shape, 1)
            crosshair = tuple(np.clip(nearest_voxel(point), 0, last).tolist())
            self._view.set(crosshair=crosshair, exact=(crosshair, point) if self._view.now.leaves_grid else None)

    def step(self, slices: int, section: Section | None = None) -> None:
        """Through the stack of `section`, by default the active pane's."""
        view = self._view.now
        section = section or self.section(view.plane, view.active_channel)
        if slices:
            index = min(max(section.index + slices, 0), section.count - 1)
            self.move_crosshair(section.at(index).to_volume(*section.to_picture(view.point)))

    def turn_to(self, turn: Turn | None) -> None:
        """About the crosshair, which stays where it is on the screen."""
        view = self._view.now
        before, after = (np.array(each or np.eye(3)) for each in (view.turn, turn))
        centre = tuple((view.point + after @ before.T @ np.subtract(view.centre, view.point)).tolist())
        self._view.set(turn=turn, centre=centre, as_acquired=False, draft=None, lines_draft=None)

    def show_plain(self) -> None:
        """The working grid's own slices, on which the mask is edited."""
        self.turn_to(None)
        self._view.set(slab_mm=0)

    def zoom(self, factor: float, plane: Plane, about: Point) -> None:
        """`about` stays where it is on the screen."""
        view = self._view.now
        zoom = float(np.clip(view.zoom * factor, *ZOOM_LIMITS))
        centre = np.add(about, np.subtract(view.centre, about) * view.zoom / zoom)
        normal = self.section(plane, view.active_channel).normal
        centre += normal * (((view.point if zoom > 1.5 else view.centre) - centre) @ normal)
        self._view.set(zoom=zoom, centre=tuple(centre.tolist()))

    def pan(self, offset: Point) -> None:
        self._view.set(centre=tuple(np.add(self._view.now.centre, offset).tolist()))

    def fit(self) -> None:
        self._view.set(zoom=1.0, centre=self._brain_centre())

    def next_channel(self, direction: int) -> None:
        """In the active pane, which may be of a sequence that this study lacks."""
        titles, shown = list(self._workspace.channels), self._view.now.active_channel
        place = titles.index(shown) + direction if shown in titles else 0
        self._view.show_in_active_pane(titles[place % len(titles)])

    def next_plane(self) -> None:
        planes = list(Plane)
        self._view.set(plane=planes[(planes.index(self._view.now.plane) + 1) % len(planes)])

    def toggle_large(self, large: Layout) -> None:
        layout = self._view.now.layout
        back, self.was_beside_prior = Layout.PRIOR if self.was_beside_prior else Layout.GRID, layout is Layout.PRIOR
        self._view.set(layout=back if layout is large else large)

    def go_to_tumour(self) -> None:
        findings = self._workspace.results.findings
        if findings and findings.lesions and findings.lesions[0].can_be_target:
            self.go_to_lesion(findings.lesions[0])
        elif case := self._workspace.case:
            self._go_to(tumour_focus(case.study, case.mask.labels))

    def go_to_lesion(self, lesion: Lesion) -> None:
        self._go_to(lesion.focus)

    def go_to_point(self, point: Point) -> None:
        """Or as near to it as the grid reaches."""
        self.move_crosshair(point)
        self._go_to(self._view.now.crosshair)

    def next_lesion(self) -> None:
        if (findings := self._workspace.results.findings) and findings.lesions:
            foci = [lesion.focus for lesion in findings.lesions]
            here = foci.index(self._view.now.crosshair) if self._view.now.crosshair in foci else -1
            self._go_to(foci[(here + 1) % len(foci)])

    def next_uncertain_place(self, direction: int) -> None:
        places = self._workspace.uncertainty.places if self._workspace.uncertainty else ()
        if not places:
            self._workspace.notices.told.emit("The model has no doubtful places to show. It can still be wrong.")
            return
        self._place = (max(self._place, 0) - 1 if direction < 0 else self._place + 1) % len(places)
        place = places[self._place]
        self._view.set(show_uncertainty=True)
        self._go_to(place.voxel)
        size = millilitres(place.volume_ml)
        self._workspace.notices.told.emit(f"Doubtful place {self._place + 1} of {len(places)}: {size}")

    def _go_to(self, voxel: Voxel) -> None:
        self._reader_has_moved = True
        self._view.set(crosshair=voxel, exact=None, centre=voxel if self._view.now.zoom > 1.2 else self._brain_centre())

    def _brain_centre(self) -> Point:
        case = self._workspace.case
        return middle(case.study.brain_box) if case else (0, 0, 0)

    def _start(self) -> None:
        """Nothing of the last patient carries over, nor anything that could hide this one's tumour."""
        fresh, centre = View(), self._brain_centre()
        names = (
            "zoom",
            "windows",
            "rulers",
            "draft",
            "lines_draft",
            "splitting",
            "adding_lesion",
            "hidden",
            "show_overlay",
            "show_changes",
            "check_preparation",
            "paint_over",
            *("exact", "turn", "as_acquired", "slab_mm", "slab_minimum", "fused", "rois"),
        )
        case = self._workspace.case
        channel = self._view.now.channel
        if case and channel not in self._workspace.channels:
            channel = reference_of(case.study.scans).title
        self._reader_has_moved, self._first_view = False, None
        self._view.set(
            crosshair=nearest_voxel(centre),
            centre=centre,
            channel=channel,
            tiles=usual_tiles(self._view.now.tiles),
            **{name: getattr(fresh, name) for name in names},
        )

    def _show_new_segmentation(self) -> None:
        self._place = -1
        if not self._reader_has_moved:
            self.go_to_tumour()
            self._first_view = self._view.now.crosshair

    def _show_first_diameters(self) -> None:
        """They come a moment after the outline. Their slice is shown unless the reader has begun to look or edit."""
        results, case = self._workspace.results, self._workspace.case
        if self._first_view and case and results.findings:
            if self._first_view == self._view.now.crosshair and self._view.now.tool in ("navigate", "window"):
                self.go_to_tumour()
            self._first_view = None
