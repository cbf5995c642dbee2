"""The report's pictures, as the template takes them. Letters, lines and lengths are left to it, so they stay sharp."""

import base64
import math
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from brats_viewer.case.results import Results
from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.labels import TRACE_ENHANCEMENT_ML, Compartment, Region
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.core.remarks import KeyImage
from brats_viewer.core.study import Sequence, Study
from brats_viewer.export.anonymous import can_hide_face
from brats_viewer.features.lesions.findings import Lesion, extent_seen_on
from brats_viewer.features.lesions.rano import Slicing
from brats_viewer.render.channels import channel_of
from brats_viewer.render.picture import Framing, slice_picture
from brats_viewer.render.relief import reliefs
from brats_viewer.render.slices import CHANGE_COLOURS, COLOURS, changes, colour_table, to_grey, tumour_focus
from brats_viewer.text.findings import by_importance, matters
from brats_viewer.text.lesions import BY_READER, diameters_text
from brats_viewer.text.technique import reformat_note

Picture = dict[str, Any]
UNDIVIDED = Compartment.OEDEMA
"""Whose colour all of the tumour has, in scans without contrast."""

_LARGE, _SMALL, _RELIEF, _PANE = 660, 480, 360, 1000
_ON_PAGE_ONE, _MOST_LESIONS_SHOWN = 3, 8
_OUTLINES, _NO_OUTLINES = colour_table(COLOURS, 0.07), colour_table({}, 0)
_CHANGES = colour_table(dict(enumerate(CHANGE_COLOURS.values(), 1)), 0.5)
_CHANGES[1] = 0


class _View(NamedTuple):
    """A slice, and the lesion whose lines of that extent it shows."""

    image: KeyImage
    lines: tuple[Lesion, Extent] | None = None


class Pictures:
    """There are none where the face has to be hidden and cannot be told from the brain."""

    def __init__(self, results: Results) -> None:
        self._study, self._labels = study, labels = results.snapshot.study, results.snapshot.labels
        self._results = results
        if results.volumes.enhancing_ml is None:  # without contrast, no compartment can be told from the others
            self._labels = np.where(Region.WHOLE.voxels_in(labels), np.uint8(UNDIVIDED), labels)
        self.allowed = not study.deidentified or can_hide_face(study)
        lesions = results.findings.lesions
        self._focus = lesions[0].focus if lesions else tumour_focus(study, labels)
        enhances = (results.volumes.enhancing_ml or 0) >= TRACE_ENHANCEMENT_ML
        extent = Extent.ENHANCING if enhances else Extent.FLAIR
        self._channel = self._channel_for(lesions[0].leading_extent if lesions and lesions[0].leading else extent)
        self._views = self._chosen_views()

    def first_views(self) -> list[Picture]:
        """For page one: every target with its lines, made up with other lesions, or other planes."""
        return self._with_own_lines(self._views[:_ON_PAGE_ONE], _LARGE)

    def further_views(self) -> list[Picture]:
        return self._with_own_lines(self._views[_ON_PAGE_ONE:], _SMALL)

    def sequences(self) -> list[Picture]:
        return self._slices([self._through_focus(Plane.AXIAL, each.title) for each in self._study.scans], _SMALL)

    def key_images(self) -> list[Picture]:
        return self._slices(list(self._results.snapshot.remarks.key_images), _LARGE, diameters=True)

    def in_3d(self, pixels: int = _RELIEF) -> list[Picture]:
        views = reliefs(self._study, self._labels, pixels) if self.allowed else []
        return [picture_entry(self._study, view.picture, view.frame, view.title) for view in views]

    def corrections(self) -> list[Picture]:
        """In each plane, the slice that changed most."""
        labels = self._results.snapshot.labels
        original = self._results.snapshot.segmentation.labels.full(labels.shape)
        changed, pictures = np.nonzero(original != labels), []
        for plane in Plane if self.allowed and changed[0].size else ():
            view = KeyImage(plane.axis, int(np.bincount(changed[plane.axis]).argmax()), self._channel)
            kinds = changes(plane.cut(labels, view.index), plane.cut(original, view.index))
            pictures.append(self._slice(view, kinds, _CHANGES, _SMALL))
        return pictures

    def pane(self, plane_name: str, sequence: str | None, slice_number: int | None) -> list[Picture]:
        if not self.allowed:
            raise InputError("The brain cannot be told surely from the skull, so a picture might show the face.")
        if plane_name == "3d":
            return self.in_3d(_PANE)
        plane = Plane[plane_name.upper()]
        if sequence and Sequence(sequence) not in self._study.scans:
            raise InputError(f"This patient has no {Sequence(sequence).title}.")
        view = self._through_focus(plane, Sequence(sequence).title if sequence else self._channel)
        if slice_number is not None:
            if not 1 <= slice_number <= (count := self._labels.shape[plane.axis]):
                raise InputError(f"There is no {plane_name} slice {slice_number}; they run from 1 to {count}.")
            view = replace(view, index=slice_number - 1)
        return self._slices([view], _PANE, diameters=True)

    def _chosen_views(self) -> list[_View]:
        """The lesions that matter, the main one's other planes, and the other lines of the main one or the reader's."""
        findings = self._results.findings
        lesions = [lesion for lesion in by_importance(findings) if matters(lesion, findings)][:_MOST_LESIONS_SHOWN]
        own = [self._lesion_view(lesion, lesion.leading_extent) for lesion in lesions]
        other_lines = [
            self._lesion_view(lesion, extent)
            for lesion in lesions
            for extent in Extent
            if (size := lesion.size_of(extent))
            and extent is not lesion.leading_extent
            and not (extent is Extent.FLAIR and lesion.within)
            and (size.by_reader or lesion is findings.lesions[0])
        ]
        through_main = [self._through_focus(plane, self._channel) for plane in Plane]
        planes = [_View(image) for image in through_main if image not in [view.image for view in own]]
        is_blurred = any(reformat_note(self._study, self._channel, plane) for plane in Plane)
        return own + (other_lines + planes if is_blurred else planes + other_lines)

    def _lesion_view(self, lesion: Lesion, extent: Extent) -> _View:
        channel = self._channel_for(extent)
        if size := lesion.size_of(extent):
            return _View(KeyImage(size.diameters.plane.axis, size.diameters.slice_index, channel), (lesion, extent))
        axis = self._results.findings.slicing.get(extent, Slicing()).acquired.axis
        return _View(KeyImage(axis, lesion.focus[axis], channel), (lesion, extent))

    def _channel_for(self, extent: Extent) -> str:
        order = [Sequence.T1C] * (extent is Extent.ENHANCING) + [Sequence.FLAIR, Sequence.T2, Sequence.T1C, Sequence.T1]
        return next(sequence for sequence in order if sequence in self._study.scans).title

    def _with_own_lines(self, views: list[_View], pixels: int) -> list[Picture]:
        pictures = self._slices([view.image for view in views], pixels)
        for picture, view in zip(pictures, views, strict=False):
            if view.lines:
                lesion, extent = view.lines
                if lesion.size_of(extent):
                    picture["marks"] = [
                        _lesion_mark(
                            lesion, extent, view.image.channel, Framing.of(self._study, Plane(view.image.plane))
                        )
                    ]
                else:
                    picture["caption"] = f"Lesion {lesion.id}: {diameters_text(lesion).lower()}"
        return pictures

    def _through_focus(self, plane: Plane, channel: str) -> KeyImage:
        return KeyImage(plane.axis, self._focus[plane.axis], channel)

    def _slices(self, views: list[KeyImage], pixels: int, *, diameters: bool = False) -> list[Picture]:
        pictures = []
        for view in views if self.allowed else ():
            labels = Plane(view.plane).cut(self._labels, view.index)
            colours = _OUTLINES if view.outlined else _NO_OUTLINES
            pictures.append(self._slice(view, labels, colours, pixels, diameters=diameters and view.outlined))
        return pictures

    def _slice(
        self, view: KeyImage, labels: np.ndarray, colours: np.ndarray, pixels: int, *, diameters: bool = False
    ) -> Picture:
        study, plane = self._study, Plane(view.plane)
        cut = partial(plane.cut, index=view.index)
        channel = channel_of(study, view.channel)
        grey = to_grey(channel.read(cut), view.window or channel.window)
        if study.deidentified:
            grey *= cut(study.brain)
        frame = Framing.of(study, plane, view.centre, view.zoom)
        entry = picture_entry(
            self._study, slice_picture(frame, grey, labels, colours, pixels), frame, f"{plane.title} {view.channel}"
        )
        entry |= {"slice": f"Slice {view.index + 1}", "caption": view.caption}
        entry["reformatted"] = reformat_note(study, view.channel, plane)
        for ruler in view.rulers:
            text = f"{math.dist(*ruler):.1f} mm, {BY_READER}"
            entry["marks"].append({"lines": [[*map(frame.locate, ruler)]], "text": text})
        for lesion, extent, pair in self._results.findings.lines_on(view.channel) if diameters else ():
            if (pair.plane, pair.slice_index) == (plane, view.index):
                entry["marks"].append(_lesion_mark(lesion, extent, view.channel, frame))
        return entry


def picture_entry(study: Study, picture: Image.Image, frame: Framing, title: str) -> Picture:
    """`picture`, which shows `frame` of `study`, as the templates take it."""
    picture.save(encoded := BytesIO(), "JPEG", quality=90, subsampling=0)
    return {
        "svg": as_svg(encoded.getvalue(), "jpeg", picture.size),
        "title": title,
        **study.pose.letters(frame.plane)._asdict(),
        "doubt": study.pose.caption,
        "side_mm": frame.side_mm,
        "synthetic": study.synthetic,
        "slice": "",
        "caption": "",
        "reformatted": "",
        "marks": [],
    }


def _lesion_mark(lesion: Lesion, extent: Extent, channel: str, frame: Framing) -> dict[str, Any]:
    size = lesion.size_of(extent)
    assert size
    is_target = lesion.target and extent is lesion.leading_extent
    of_what = "T2/FLAIR" if extent is Extent.FLAIR else "enhancing"
    facts = [
        diameters_text(lesion, extent),
        of_what * (extent is not extent_seen_on(channel)),
        BY_READER * size.by_reader,
    ]
    return {
        "lines": [list(map(frame.locate, ends)) for ends in size.diameters.ends],
        "text": f"Lesion {lesion.id}{' (target)' * is_target}: {', '.join(filter(None, facts))}",
    }


def as_svg(content: bytes, kind: str, size: tuple[int, int]) -> str:
    """Typst takes only text from memory, and a patient's pictures should not pass through temporary files."""
    sides = 'width="{}" height="{}"'.format(*size)
    image = f'<image {sides} href="data:image/{kind};base64,{base64.b64encode(content).decode()}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {sides}>{image}</svg>'
