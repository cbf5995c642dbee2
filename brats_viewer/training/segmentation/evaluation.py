"""Score a model, or masks made elsewhere, against the patients' reference outlines."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median, stdev

from brats_viewer.core.errors import InputError
from brats_viewer.core.label_schemes import label_word, spelled_out
from brats_viewer.core.labels import NESTED_REGIONS
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Study
from brats_viewer.intake.formats import EXTENSION
from brats_viewer.intake.identify.file_series import stem_of
from brats_viewer.intake.label_maps.loading import load_label_map
from brats_viewer.intake.label_maps.question import AmbiguousLabels
from brats_viewer.segmentation.metrics import Scores, score_regions
from brats_viewer.segmentation.models.cards import short_fingerprint
from brats_viewer.segmentation.models.library import installed_card
from brats_viewer.segmentation.options import SegmentationOptions
from brats_viewer.segmentation.pipeline import segment
from brats_viewer.training.segmentation.patients import LabelledPatient, Tell, usable

Segmenter = Callable[[str, Study], Segmentation]
"""Gives the mask to be scored, from the patient's name and scans."""

_TITLES = {
    "dice": "Dice",
    "hd95_mm": "HD95, mm",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "lesion_dice": "Lesion-wise Dice",
    "lesion_hd95_mm": "Lesion-wise HD95",
}
_DECIMALS = {"dice": 3, "hd95_mm": 1, "sensitivity": 3, "specificity": 4, "lesion_dice": 3, "lesion_hd95_mm": 1}
REGIONS = [region.key for region in NESTED_REGIONS]
_COLUMNS = [(measure, region) for measure in Scores._fields for region in REGIONS]
_CELL = 7


@dataclass(frozen=True)
class Scored:
    """`study` is the `short_fingerprint`, `seconds` the time that the mask took, and `mapping` the mask's."""

    name: str
    study: str
    regions: dict[str, Scores]
    seconds: float
    mapping: tuple[tuple[int, int], ...] = ()

    @property
    def dice(self) -> list[float]:
        return [round(scores.dice, 4) for scores in self.regions.values()]

    @property
    def values(self) -> list[float | None]:
        return [getattr(self.regions[region], measure) for measure, region in _COLUMNS]


def by_model(options: SegmentationOptions) -> Segmenter:
    return lambda name, study: segment(study, options)


def from_folder(folder: Path, scheme: str | None) -> Segmenter:
    """NAME.nii.gz, NAME_seg.nii.gz and the like, or NAME/segmentation.nii.gz as `analyze` and `batch` write it."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    masks: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        if EXTENSION.search(path.name):
            name = re.sub(r"[-_.](seg(mentation)?|pred(iction)?|mask)$", "", stem_of(path.name).casefold())
            masks.setdefault(name, []).append(path)
        elif (path / "segmentation.nii.gz").is_file():
            masks.setdefault(path.name.casefold(), []).append(path / "segmentation.nii.gz")

    read_as: dict[int, set[int]] = {}

    def segmentation(name: str, study: Study) -> Segmentation:
        found = masks.get(name.casefold(), [])
        if len(found) != 1:
            raise InputError(f"{folder} holds {len(found) or 'no'} masks of that name.")
        try:
            mask = load_label_map(found[0], study, scheme)
        except AmbiguousLabels as question:
            # The images confirm little of a poor mask, and leaving it out would flatter the rest.
            if any(each.name or len(read_as.get(each.value, ())) != 1 for each in question.values):
                raise AmbiguousLabels(str(question).replace("--labels", "--prediction-labels")) from question
            as_the_others = {each.value: label_word(*read_as[each.value]) for each in question.values}
            return load_label_map(found[0], study, as_the_others)
        for value, label in mask.mapping:
            read_as.setdefault(value, set()).add(label)
        return mask

    return segmentation


def evaluate(patients: Iterable[LabelledPatient], segmenter: Segmenter, tell: Tell) -> Iterator[Scored]:
    """A mask whose numbering cannot be told is tried again at the end, when the others may have shown it."""

    def score(patient: LabelledPatient) -> Scored:
        study, reference = patient.read()
        began = time.perf_counter()
        found = segmenter(patient.name, study)
        seconds = time.perf_counter() - began
        regions = score_regions(found.labels.full(reference.shape), reference)
        return Scored(patient.name, short_fingerprint(study.fingerprint), regions, seconds, found.mapping)

    put_off: list[LabelledPatient] = []

    def score_or_put_off(patient: LabelledPatient) -> Scored | None:
        try:
            return score(patient)
        except AmbiguousLabels:
            put_off.append(patient)
            return None

    yield from (scored for _, scored in usable(patients, score_or_put_off, tell) if scored)
    yield from (scored for _, scored in usable(put_off, score, tell))


def mapping_lines(scored: list[Scored]) -> list[str]:
    """How the values of masks made elsewhere were read."""
    counts = Counter(one.mapping for one in scored if one.mapping)
    return [f"{count} of the masks read as {spelled_out(dict(mapping))}." for mapping, count in counts.most_common()]


def cautions(options: SegmentationOptions, scored: list[Scored]) -> list[str]:
    """A model scores too well on the patients that it was trained on."""
    card, lines = installed_card(options.model), []
    if seen := [one.name for one in scored if one.study in card.studies_seen]:
        lines.append(f"{card.name} was trained on these, so their scores are too good: {', '.join(seen)}.")
    return [*lines, f"The scores hold only for patients outside the training data of {card.name}. {card.training_data}"]


def summary(scored: list[Scored]) -> dict[str, list[float | None]]:
    """The papers' table. The deviation is the sample's."""
    columns = [
        [value for value in column if value is not None] for column in zip(*(s.values for s in scored), strict=True)
    ]
    return {
        "Mean": [fmean(column) if column else None for column in columns],
        "StdDev": [stdev(column) if len(column) > 1 else None for column in columns],
        "Median": [median(column) if column else None for column in columns],
    }


def table_rows(scored: list[Scored]) -> list[list[object]]:
    """For a CSV file: the headings, each patient, then the summary."""
    rows = [*((one.name, one.values) for one in scored), *summary(scored).items()]
    table: list[list[object]] = [["patient", *(f"{measure}_{region}" for measure, region in _COLUMNS)]]
    table += [[name, *(value and round(value, 6) for value in values)] for name, values in rows]
    return table


def table_lines(scored: list[Scored]) -> list[str]:
    width = max(len("patient"), *(len(one.name) for one in scored))

    def line(name: str, cells: Iterable[str]) -> str:
        return name.ljust(width) + "".join(cell.rjust(_CELL) for cell in cells)

    def numbers(values: list[float | None]) -> list[str]:
        return ["-" if v is None else f"{v:.{_DECIMALS[m]}f}" for v, (m, _) in zip(values, _COLUMNS, strict=True)]

    return [
        line("", (f"  {title}".center(3 * _CELL) for title in _TITLES.values())).rstrip(),
        line("patient", ["WT", "TC", "ET"] * len(_TITLES)),
        *(line(one.name, numbers(one.values)) for one in scored),
        "",
        *(line(name, numbers(values)) for name, values in summary(scored).items()),
        "WT whole tumour, TC tumour core, ET enhancing tumour.",
    ]
