"""Read a study's series on their own voxels. This happens on demand, so the files are looked through again."""

from dataclasses import dataclass, replace

import numpy as np

from brats_viewer.core.acquired import AcquiredSeries, Placing
from brats_viewer.core.adjustment import Adjustment
from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.volume import Volume
from brats_viewer.core.study import Sequence, Study, farthest_mm, reference_of
from brats_viewer.intake.formats import EXTENSION
from brats_viewer.intake.identify.examinations import choose_study
from brats_viewer.intake.identify.file_series import series_in_file, stem_of
from brats_viewer.intake.identify.series import Part, Series, listing
from brats_viewer.intake.identify.survey import survey
from brats_viewer.intake.image import Image
from brats_viewer.intake.prepare import checks
from brats_viewer.intake.prepare.register import Registration
from brats_viewer.runtime.progress import Progress, no_progress

_NOT_TO_SHOW = ("a localiser", "a screenshot", "not of the head", "a copy of")
_SAME_SCAN_CORRELATION = 0.995
_LEAST_OVERLAP = 0.05
_LEAST_MOVE_MM, _LEAST_GAIN = 0.8, 0.005


@dataclass(frozen=True, eq=False)
class Offer:
    """A volume that can be shown beside the four sequences. `summary` is its kind or its voxel size."""

    title: str
    summary: str
    part: Part


def other_series(study: Study, progress: Progress = no_progress) -> list[Offer]:
    """The volumes of `study`'s examination that are not among its four sequences, under distinct titles."""
    offers: list[Offer] = []
    taken = {sequence.title for sequence in Sequence}
    for series in _series_of(study, progress):
        if series.title in study.series.values() or (series.set_aside or "").startswith(_NOT_TO_SHOW):
            continue
        for part in series.parts():
            title = f"{stem_of(series.title)} {part.name}".strip()
            while title in taken:
                title += " (another)"
            taken.add(title)
            offers.append(Offer(title, series.summary, part))
    return offers


def load_series(study: Study, which: Offer | str, progress: Progress = no_progress) -> AcquiredSeries:
    """Read another series of `study`, such as its ADC map, and align it with the four sequences.

    Args:
        study: As `load_study` gave it.
        which: One of `other_series`, its title, or words that only its title holds.
        progress: Told of each step.
    """
    offer = which if isinstance(which, Offer) else _named(which, other_series(study, progress))
    progress(f"Reading {offer.title}", 0.3)
    image = offer.part.read()
    if image.volume.array.min() == image.volume.array.max():
        raise InputError(f"{offer.title} is blank: every voxel has the same value.")
    transform, placing = _aligned(study, offer.title, image.volume, progress)
    return replace(_placed(offer.title, study, image, offer.part, transform), placing=placing)


def load_as_acquired(study: Study, progress: Progress = no_progress) -> dict[Sequence, AcquiredSeries]:
    """The four sequences, lying where `study` has them. Raises `InputError` when the files have changed."""
    listed = {series.title: series for series in (*_series_of(study, progress), *_from_outside(study))}
    found: dict[Sequence, AcquiredSeries] = {}
    for sequence, title in study.series.items():
        progress(f"Reading the {sequence.title}", 0.3 + 0.15 * len(found))
        if (series := listed.get(title)) is None:
            raise _changed(study)
        part = next(iter(series.parts()), Part("", series.read))
        transform = np.eye(4)
        if alignment := study.alignment:
            adjustment = alignment.adjustments.get(sequence, Adjustment())
            transform = adjustment.applied_to(alignment.applied(sequence, study.grid), study.grid.centre)
        found[sequence] = _placed(sequence.title, study, part.read(), part, transform)
        if not _is_same_scan(found[sequence], study.scans[sequence].array, study.brain):
            raise _changed(study)
    return found


def _series_of(study: Study, progress: Progress) -> list[Series]:
    series = choose_study(survey(study.folder, progress), study.number)[1]
    if not any(each.title in study.series.values() for each in series):
        raise _changed(study)
    return series


def _from_outside(study: Study) -> list[Series]:
    """A sequence may have been given as a file or a folder elsewhere."""
    outside = [path for path in study.input_files if not path.is_relative_to(study.folder) and path.exists()]
    return [
        series
        for path in outside
        for series in (series_in_file(path.name, path) if EXTENSION.search(path.name) else survey(path).series)
        if series.title in study.series.values()
    ]


def _changed(study: Study) -> InputError:
    return InputError(f"The scans in {study.folder} have moved or changed since they were opened.")


def _named(words: str, offers: list[Offer]) -> Offer:
    exact = [offer for offer in offers if offer.title == words]
    matches = exact or [offer for offer in offers if words.casefold() in offer.title.casefold()]
    if len(matches) != 1:
        there_are = listing([offer.title for offer in matches or offers]) or " none."
        fault = "Several other series are" if matches else "No other series is"
        raise InputError(f"{fault} named '{words}'. There are:{there_are}")
    return matches[0]


def _placed(title: str, study: Study, image: Image, part: Part, transform: np.ndarray) -> AcquiredSeries:
    volume, stored = image.volume, image.stored_grid
    # A file that was reordered after the scan no longer has its slices along its last axis.
    stored_axis = int(np.argmax(stored.spacing_mm * (1, 1, 1.2))) if not part.numbers else 2
    along = np.linalg.solve(volume.affine, stored.affine)[:3, stored_axis]
    axis = int(np.abs(along).argmax())
    numbers = part.numbers or tuple(range(1, stored.shape[stored_axis] + 1))
    return AcquiredSeries(
        title,
        volume.array,
        np.linalg.solve(study.grid.affine, transform @ volume.affine),
        axis,
        numbers if along[axis] > 0 else numbers[::-1],
        part.thickness_mm or float(stored.spacing_mm[stored_axis]),
        part.unit,
        undefined=image.undefined,
    )


def _is_same_scan(series: AcquiredSeries, prepared: np.ndarray, brain: np.ndarray) -> bool:
    from scipy import ndimage

    voxels = 4 * np.argwhere(brain[::4, ::4, ::4] & (prepared[::4, ::4, ::4] != 0)).T
    own = np.linalg.solve(series.to_grid, np.vstack([voxels, np.ones(voxels.shape[1])]))[:3]
    inside = ((own.T >= 0) & (np.subtract(series.array.shape, 1) >= own.T)).all(axis=1)
    values = ndimage.map_coordinates(series.array, own[:, inside], np.float32, order=1)
    expected = prepared[tuple(voxels[:, inside])]
    return np.allclose(values, expected) or bool(np.corrcoef(values, expected)[0, 1] > _SAME_SCAN_CORRELATION)


def _aligned(study: Study, title: str, volume: Volume, progress: Progress) -> tuple[np.ndarray, Placing]:
    """The headers stand unless registration does better by the images' edges. Maps look most like the T2."""
    box, like = study.brain_box, Sequence.T2 if Sequence.T2 in study.scans else reference_of(study.scans)
    anatomy, brain = study.scans[like].array, study.brain[box]
    shift = np.eye(4)
    shift[:3, 3] = [side.start for side in box]
    cropped = Volume(anatomy[box], study.grid.affine @ shift)

    def agreement(transform: np.ndarray) -> float | None:
        values = Volume(volume.array, transform @ volume.affine).on(cropped.grid)
        if np.count_nonzero(values[brain]) < _LEAST_OVERLAP * np.count_nonzero(brain):
            return None
        return max(
            checks.agreement(study.scans[each].array[box], values, brain) for each in {like, reference_of(study.scans)}
        )

    progress(f"Aligning {title}", 0.4)
    by_headers = agreement(np.eye(4))
    if by_headers is None:
        raise InputError(f"{title} does not overlap the brain: its header puts it elsewhere.")
    # Against a stripped brain, a whole head would be pulled in by its scalp, and the other way round.
    is_stripped = np.count_nonzero(volume.array) * volume.grid.voxel_mm3 < 1.3 * np.count_nonzero(brain)
    fixed = Volume(anatomy * study.brain if is_stripped else anatomy, study.grid.affine)
    found = Registration(fixed).transform_of(volume)
    if found is not None and farthest_mm(found, study.grid) > _LEAST_MOVE_MM:
        progress("Checking the alignment", 0.8)
        if (agreement(found) or 0) >= max(by_headers + _LEAST_GAIN, checks.LEAST_AGREEMENT):
            return found, Placing.REGISTERED
    return np.eye(4), Placing.HEADERS if by_headers >= checks.LEAST_AGREEMENT else Placing.UNCONFIRMED
