"""Results in the words and roundings that the panel, the report and the command line all use."""

from datetime import datetime
from typing import NamedTuple

from brats_viewer.case.results import Results
from brats_viewer.case.snapshot import SignOff
from brats_viewer.core.label_schemes import spelled_out
from brats_viewer.core.labels import TUMOUR_COMPARTMENTS, Compartment, Region, TumourVolumes
from brats_viewer.core.segmentation import Source
from brats_viewer.core.study import Study
from brats_viewer.features.catalogue import CATALOGUE
from brats_viewer.features.extract import is_withheld, needs_orientation
from brats_viewer.features.paper_sets import AGE, entry_of
from brats_viewer.features.tasks import FEWEST_VOXELS
from brats_viewer.text import lesions as lesion_text
from brats_viewer.text import survival as survival_text
from brats_viewer.text.outline import HOW_TO_ANSWER, outline_notes
from brats_viewer.text.sign_off import sign_off_notes
from brats_viewer.text.technique import lost_lesion_warnings, thick_slice_warnings
from brats_viewer.text.words import lower_bound, millilitres

RESEARCH_ONLY = "Research use only. Not a medical device."
SYNTHETIC = "SYNTHETIC PATIENT: generated images, not a real person"
_WITHOUT_ENHANCEMENT = {Compartment.NECROSIS: "Non-enhancing core", Compartment.OEDEMA: "FLAIR change"}


class VolumeRow(NamedTuple):
    title: str
    volume_ml: float | None
    compartment: Compartment | None
    at_least: bool = False

    @property
    def name(self) -> str:
        """Unlike `title`, the same for every tumour."""
        return self.compartment.title if self.compartment else self.title

    @property
    def text(self) -> str:
        return "withheld" if self.volume_ml is None else lower_bound(millilitres(self.volume_ml), self.at_least)


def volume_rows(volumes: TumourVolumes) -> list[VolumeRow]:
    """A cavity comes after the totals, which it is no part of, and only where there is one."""
    titles = _WITHOUT_ENHANCEMENT if (volumes.necrosis_ml or volumes.oedema_ml) and not volumes.enhancing_ml else {}
    rows = [
        *(
            VolumeRow(titles.get(part, part.title), volumes.of(part), part, volumes.at_least)
            for part in TUMOUR_COMPARTMENTS
        ),
        VolumeRow(Region.CORE.title, volumes.core_ml, None, volumes.at_least),
        VolumeRow(Region.WHOLE.title, volumes.whole_ml, None, volumes.at_least),
    ]
    if volumes.cavity_ml:
        rows.append(VolumeRow(Compartment.CAVITY.title, volumes.cavity_ml, Compartment.CAVITY))
    return rows


def empty_finding(results: Results) -> str | None:
    """What to say when the mask is empty."""
    if results.volumes.whole_ml or results.volumes.core_ml:
        return None
    if results.volumes.core_ml is None and not results.snapshot.study.shows_oedema:
        return "No tumour can be measured without contrast, a T2 or a FLAIR."
    by_model = results.snapshot.segmentation.source is Source.MODEL and not results.corrections.total_ml
    found = "No tumour found by the model" if by_model else "No tumour is outlined"
    return f"{found}. This does not rule out disease: small, faint or non-enhancing lesions can be missed."


def segmentation_status(results: Results) -> str:
    """Where the mask came from, and what was done to it."""
    segmentation, changes = results.snapshot.segmentation, results.corrections
    if segmentation.source is Source.NONE:
        return "Drawn by the reader." if changes.total_ml else "No outline."
    origin = (
        f"Automatic ({segmentation.name})"
        if segmentation.source is Source.MODEL
        else f"From the file {segmentation.name}"
    )
    read_as = ""
    if segmentation.mapping:
        read_as = f" Its values were read as {spelled_out(dict(segmentation.mapping))} ({segmentation.mapping_basis})."
    if not changes.total_ml:
        return f"{origin}, not corrected.{read_as}"
    amounts = (f"{millilitres(ml)} {how}" for how, ml in changes.by_kind_ml.items() if ml)
    return f"{origin}, corrected: {', '.join(amounts)}.{read_as}"


def review_status(sign_off: SignOff | None) -> str:
    if sign_off is None:
        return "Not signed off."
    changed = f"{millilitres(sign_off.corrected_ml)} changed" if sign_off.corrected_ml else "outline unchanged"
    signed = f"Signed off by {sign_off.reader} on {datetime.fromisoformat(sign_off.time):%Y-%m-%d %H:%M}, {changed}."
    return signed if sign_off.numbers else f"{signed} The automatic diameters are not covered."


def preparation(study: Study) -> str:
    """What intake did to the scans."""
    steps = ", ".join(study.preparation)
    return f"{steps[:1].upper()}{steps[1:]}." if steps else "Used as supplied."


def warnings(results: Results) -> list[str]:
    cut_off = filter(None, [lesion_text.cut_off_sentence(results.findings)])
    snapshot = results.snapshot
    notes = [*outline_notes(snapshot.segmentation, snapshot.clinical), *snapshot.notes, *sign_off_notes(results)]
    question = [f"{results.surgery_question} {HOW_TO_ANSWER}"] if results.surgery_question else []
    thick = thick_slice_warnings(results.findings, shows_enhancement=results.volumes.enhancing_ml is not None)
    lost = lost_lesion_warnings(snapshot.study, results.findings)
    return [*question, *snapshot.study.warnings, *cut_off, *thick, *lost, *notes]


def console_summary(results: Results) -> list[str]:
    study, survival = results.snapshot.study, results.survival
    lines = [SYNTHETIC] if study.synthetic else []
    lines += [f"Scans: {preparation(study)}"] if study.preparation else []
    lines += [segmentation_status(results), *filter(None, [empty_finding(results)])]
    lines += [
        f"  {row.title:<26}{row.text:>{18 if results.volumes.at_least else 10}}" for row in volume_rows(results.volumes)
    ]
    if results.findings.lesions:
        lines.append(lesion_text.location_sentence(results.findings))
        lines += [f"  {line}" for line in lesion_text.lesion_lines(results.findings)]
    lines += survival_text.console_lines(survival)
    return [*lines, *(f"Note: {warning}" for warning in warnings(results)), RESEARCH_ONLY]


def feature_text(results: Results, name: str, *, with_unit: bool = False) -> str:
    """The value, or why there is none. `name` is the catalogue's, or `AGE`."""
    if (value := results.value_of(name)) is not None:
        return f"{_number(float(value))} {entry_of(name).feature.unit if with_unit else ''}".strip()
    if name == AGE:
        return "not given"
    group = CATALOGUE[name].group
    if is_withheld(name, results.volumes):
        return "withheld"
    if needs_orientation(name) and results.findings.orientation_in_doubt:
        return "withheld"
    if group.prefix == "atlas":
        return "no atlas fit"
    voxels = round(1000 * sum(results.volumes.of(part) or 0 for part in group.region.labels))
    if not voxels or group.prefix == "ratio":
        return "absent"
    if voxels < FEWEST_VOXELS:
        return "too small"
    if group.sequence and group.sequence not in results.snapshot.study.scans:
        return "no scan"
    return "no rim" if group.prefix == "rim" else "undefined"


def _number(value: float) -> str:
    size = abs(value)
    if size >= 1e6:
        return f"{value:.2e}".replace("e+0", "e").replace("e+", "e")
    if 0 < size < 0.01:
        return f"{value:.2e}".replace("e-0", "e-")
    return f"{value:.{0 if size >= 1000 or value.is_integer() else 1 if size >= 10 else 2 if size >= 1 else 3}f}"
