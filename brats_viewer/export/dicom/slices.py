"""Colour slices with the outline burnt in, for the many viewers that show no segmentation object."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from pydicom.dataset import Dataset
from pydicom.uid import SecondaryCaptureImageStorage

from brats_viewer.case.results import Results
from brats_viewer.core.geometry.boxes import bounding_box, grown
from brats_viewer.core.geometry.orientation import Plane, dicom_affine, letters_along
from brats_viewer.core.study import Study, reference_of
from brats_viewer.export.dicom.kinds import ObjectKind
from brats_viewer.export.dicom.parts import MaskPart, parts_of, relabelled
from brats_viewer.export.dicom.series import is_signed
from brats_viewer.export.dicom.source import decimals, new_object
from brats_viewer.export.dicom.versions import source_uid
from brats_viewer.features.lesions.rano import Slicing
from brats_viewer.render.picture import Framing, slice_picture
from brats_viewer.render.slices import COLOURS, colour_table, to_grey
from brats_viewer.runtime.paths import RESOURCES
from brats_viewer.text.results import RESEARCH_ONLY, SYNTHETIC

_PIXELS, _LINE_PIXELS, _FONT_PIXELS = 448, 17, 12
_BEYOND_TUMOUR_MM = 3
_TEXT, _WARNING = "#d0d0d0", "#ffe066"


def outlined_slices(results: Results) -> list[Dataset]:
    """A secondary capture for each 1 mm slice through the mask of `results`: axial, or as thick ones were taken.

    They are of the working grid, so no lesion is lost between thick slices. There are none for an empty mask.
    """
    study, labels = results.snapshot.study, results.snapshot.labels
    if (box := bounding_box(labels)) is None:
        return []
    sequence = reference_of(study.scans)
    scan, plane = study.scans[sequence], Slicing(study.spacing_mm[sequence]).planes[0]
    parts = [part for part in parts_of(results) if part.region.voxels_in(labels[box]).any()]
    frame, colours = Framing.of(study, plane), colour_table(COLOURS, fill_opacity=0)
    lettering = _lettering(results, frame, parts)
    span, objects = grown(box, _BEYOND_TUMOUR_MM, labels.shape)[plane.axis], []
    for index in range(span.start, span.stop):
        grey = to_grey(plane.cut(scan.array, index), scan.window)
        outline = relabelled(plane.cut(labels, index), {part: part.compartment for part in parts})
        picture = Image.new("RGB", lettering.size)
        picture.paste(slice_picture(frame, grey, outline, colours, _PIXELS))
        picture.paste(lettering, mask=lettering)
        objects.append(_capture(study, picture, *_placement(study, frame, index)))
    return objects


def _placement(study: Study, frame: Framing, index: int) -> tuple[np.ndarray, np.ndarray]:
    """In DICOM's world: the centre of a picture's first pixel, and the steps (2, 3) to the next across and down."""
    pixel_mm = frame.side_mm / _PIXELS
    centres = np.array([[0.5, 0.5], [1.5, 0.5], [0.5, 1.5]]) * pixel_mm + [frame.left, frame.top]
    voxels = np.array([[*frame.plane.to_volume(column, row, index, frame.shape), 1] for column, row in centres])
    points = voxels @ dicom_affine(study.grid.affine)[:3].T
    return points[0], points[1:] - points[0]


def _lettering(results: Results, frame: Framing, parts: list[MaskPart]) -> Image.Image:
    """What every picture has over and under it: the directions, the colours' key and the standing. It names no one."""
    study = results.snapshot.study
    signed = is_signed(ObjectKind.SLICES, results)
    standing = ("Outline signed off", _TEXT) if signed else ("PRELIMINARY: outline not signed off", _WARNING)
    keys = [(part.title, part.compartment.colour) for part in parts]
    lines = [keys[:3], keys[3:], [standing], [(f"Resampled to 1 mm. {RESEARCH_ONLY}", _TEXT)]]
    lines += [[(text, _WARNING)] for text in (study.pose.caption, SYNTHETIC if study.synthetic else "") if text]
    lines = list(filter(None, lines))

    layer = Image.new("RGBA", (_PIXELS, _PIXELS + _LINE_PIXELS * len(lines) + 6))
    draw, font = ImageDraw.Draw(layer), ImageFont.truetype(RESOURCES / "fonts" / "OpenSans-Semibold.ttf", _FONT_PIXELS)
    for row, line in enumerate(lines):
        left = 8.0
        for text, colour in line:
            draw.text((left, _PIXELS + _LINE_PIXELS * row), text, colour, font)
            left += font.getlength(text) + 16
    near, middle, far = 12, _PIXELS / 2, _PIXELS - 12
    places = [(near, middle), (far, middle), (middle, near), (middle, far)]
    for letter, place in zip(_letters(study, frame.plane), places, strict=True):
        draw.text(place, letter, _TEXT, font, anchor="mm", stroke_width=1, stroke_fill="black")
    return layer


def _letters(study: Study, plane: Plane) -> tuple[str, ...]:
    if study.pose.in_doubt:
        return study.pose.letters(plane)
    origin, *ends = (np.array(plane.to_volume(x, y, 0, study.grid.shape)) for x, y in ((0, 0), (1, 0), (0, 1)))
    return letters_along(*(study.grid.affine[:3, :3] @ (end - origin) for end in ends))


def _capture(study: Study, picture: Image.Image, position: np.ndarray, steps: np.ndarray) -> Dataset:
    made = new_object(study, SecondaryCaptureImageStorage, "OT")
    made.ImageType, made.ConversionType, made.BodyPartExamined = ["DERIVED", "SECONDARY"], "WSD", "BRAIN"
    made.PatientOrientation = None
    made.BurnedInAnnotation = "NO"  # DICOM means text that identifies the patient
    made.FrameOfReferenceUID, made.PositionReferenceIndicator = source_uid(study, "FrameOfReferenceUID"), None
    spacing_mm = np.linalg.norm(steps, axis=1)
    made.ImagePositionPatient, made.PixelSpacing = decimals(*position), decimals(*spacing_mm[::-1])
    made.ImageOrientationPatient, made.SliceThickness = decimals(*(steps / spacing_mm[:, None]).ravel()), "1"
    made.set_pixel_data(np.asarray(picture), "RGB", 8, generate_instance_uid=False)
    return made
