"""Series from files that hold whole volumes."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NoReturn

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.geometry.volume import Grid
from brats_viewer.intake.entries import Entry, beside, stamp
from brats_viewer.intake.formats import EXTENSION, open_volume_file
from brats_viewer.intake.identify import naming
from brats_viewer.intake.identify.examination_tags import examination_tags
from brats_viewer.intake.identify.series import Series, Visit
from brats_viewer.intake.image import Image


def stem_of(name: str) -> str:
    return EXTENSION.sub("", name)


def series_in_file(key: str, entry: Entry) -> list[Series]:
    """One, or four for a Decathlon file. A file that cannot be read is still listed, and fails when it is chosen."""
    stem, sidecar = stem_of(entry.name), _sidecar(entry)
    acquisition = _acquisition(sidecar)
    description = str(sidecar.get("SeriesDescription", ""))
    folder = PurePosixPath(key).parent.name
    guesses = (naming.guess_sequence(text, acquisition) for text in (f"{description} {stem}", stem_of(folder)))
    guess, set_aside = next(filter(None, guesses), None), naming.other_kind(f"{description} {stem}")

    def series(read: Callable[[], Image], grid: Grid | None) -> Series:
        visit, preview = _visit(entry.name, sidecar), partial(_middle_slice, read)
        known = Series(key, key, visit, None if set_aside else guess, set_aside, grid, read, preview, stamp(entry), key)
        return replace(known, tags=examination_tags(sidecar.get))

    try:
        file = open_volume_file(entry)
    except InputError as error:
        return [series(partial(_refuse, str(error)), None)]
    if file.channels == len(naming.DECATHLON_ORDER) and not set_aside:
        return [
            replace(
                series(partial(file.read, n), file.grid), key=f"{key}#{n + 1}", title=f"{key}#{n + 1}", guess=sequence
            )
            for n, sequence in enumerate(naming.DECATHLON_ORDER)
        ]
    if file.channels > 1:
        return [replace(series(file.read, None), guess=None, set_aside=set_aside or "not a single 3D volume")]
    return [series(file.read, file.grid)]


def _refuse(message: str) -> NoReturn:
    raise InputError(message)


def _middle_slice(read: Callable[[], Image]) -> np.ndarray:
    image = read()
    return Plane.AXIAL.cut(image.volume.array, image.volume.array.shape[2] // 2)


def _sidecar(entry: Entry) -> dict[str, Any]:
    """The JSON that dcm2niix and BIDS put beside a volume. It only adds hints, so a broken one is passed over."""
    try:
        content = json.loads(beside(entry, f"{stem_of(entry.name)}.json").read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def _acquisition(sidecar: dict[str, Any]) -> naming.Acquisition:
    seconds = (sidecar.get(name) for name in ("RepetitionTime", "EchoTime", "InversionTime"))
    repetition, echo, inversion = (1000 * value if isinstance(value, int | float) else 0 for value in seconds)
    has_agent = bool(sidecar.get("ContrastBolusIngredient") or sidecar.get("ContrastBolusAgent"))
    return naming.Acquisition(repetition, echo, inversion, has_agent)


def _visit(name: str, sidecar: dict[str, Any]) -> Visit:
    named = naming.visit_in_name(name)
    date = str(sidecar.get("AcquisitionDateTime", ""))[:10]
    return Visit(named.patient_id or str(sidecar.get("PatientID", "")), date=named.date or date)
