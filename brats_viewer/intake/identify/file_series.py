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
from brats_viewer.intake.identify.kind import is_gradient_echo, kind_of, terms
from brats_viewer.intake.identify.series import MOST_PARTS, Part, Series, VisitIdentity
from brats_viewer.intake.image import Image


def stem_of(name: str) -> str:
    return EXTENSION.sub("", name)


def series_in_file(key: str, entry: Entry) -> list[Series]:
    """One, or four for a Decathlon file. A file that cannot be read is still listed, and fails when it is chosen."""
    stem, sidecar = stem_of(entry.name), _sidecar(entry)
    name, folder = f"{sidecar.get('SeriesDescription', '')} {stem}", stem_of(PurePosixPath(key).parent.name)
    marks, body_part = terms(sidecar.get("ImageType")), str(sidecar.get("BodyPartExamined", ""))
    guess, set_aside, clues = kind_of(name, folder, _acquisition(sidecar), marks, body_part)

    def series(read: Callable[[], Image], grid: Grid | None) -> Series:
        visit, preview = _visit(entry.name, sidecar), partial(_middle_slice, read)
        known = Series(key, key, visit, guess, set_aside, grid, read, preview, stamp(entry), key)
        parts = [Part("", read)] if grid else []
        return replace(known, tags=examination_tags(sidecar.get), clues=clues, parts=parts.copy)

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
        count = file.channels if file.channels <= MOST_PARTS else 0
        volumes = [Part(f"volume {n + 1}", partial(file.read, n)) for n in range(count)]
        reason = set_aside or "not a single 3D volume"
        return [replace(series(file.read, None), guess=None, set_aside=reason, parts=volumes.copy)]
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
    has_agent = any(naming.is_agent(sidecar.get(name)) for name in ("ContrastBolusIngredient", "ContrastBolusAgent"))
    flip = sidecar.get("FlipAngle")
    gradient_echo = is_gradient_echo(terms(sidecar.get("ScanningSequence")))
    return naming.Acquisition(
        repetition, echo, inversion, has_agent, flip if isinstance(flip, int | float) else 0, gradient_echo
    )


def _visit(name: str, sidecar: dict[str, Any]) -> VisitIdentity:
    named = naming.visit_in_name(name)
    date = str(sidecar.get("AcquisitionDateTime", ""))[:10]
    return VisitIdentity(named.patient_id or str(sidecar.get("PatientID", "")), date=named.date or date)
