"""The report's findings paragraph: the automatic one, or the reader's for as long as it describes this mask."""

from dataclasses import replace
from typing import NamedTuple

from brats_viewer.case.findings_basis import findings_basis
from brats_viewer.case.results import Results
from brats_viewer.core.labels import TumourVolumes
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.core.remarks import Remarks
from brats_viewer.features.lesions.findings import Lesion
from brats_viewer.features.lesions.rano import Form
from brats_viewer.text import results as results_text
from brats_viewer.text.lesions import (
    BY_READER,
    cut_off_sentence,
    diameters_text,
    location_sentence,
    measurable_text,
    place_title,
    targets_sentence,
    volume_text,
)
from brats_viewer.text.words import listed, lower_bound, millilitres

OUTDATED = (
    "The outline or the measurements changed after the reader edited the findings, "
    "so the report has the automatic paragraph. The reader's text is kept in the case."
)
_MOST_NAMED = 8
_ENHANCING_FORMS = {
    Form.SOLID: "enhances over",
    Form.RING: "is a thick enhancing ring, measured across at",
    Form.NODULE: "is an enhancing rim with a nodule of",
    Form.THIN_RIM: "is an enhancing rim that spans",
}


class Paragraph(NamedTuple):
    """`outdated` says that the reader wrote one for another mask, and that `text` is the automatic one instead.

    `earlier_text` is the reader's, written with an `earlier_release`, and stands beside the automatic `text`.
    """

    text: str
    by_reader: bool
    outdated: bool
    earlier_text: str | None = None
    earlier_release: str | None = None


def findings_of(results: Results) -> Paragraph:
    remarks = results.snapshot.remarks
    if not remarks.findings or remarks.findings_basis != findings_basis(results.snapshot):
        return Paragraph(automatic_findings(results), by_reader=False, outdated=bool(remarks.findings))
    if remarks.findings_release:
        return Paragraph(automatic_findings(results), False, False, remarks.findings, remarks.findings_release)
    return Paragraph(remarks.findings, by_reader=True, outdated=False)


def with_findings(remarks: Remarks, text: str, seen: Results) -> Remarks:
    """`remarks` with the reader's `text`, written in sight of the results `seen`."""
    if text.strip() in ("", automatic_findings(seen)):
        return replace(remarks, findings="", findings_basis="", findings_release="")
    return replace(remarks, findings=text, findings_basis=findings_basis(seen.snapshot), findings_release="")


def earlier_label(release: str) -> str:
    """For findings that the reader wrote with that `release`."""
    return (
        f"The reader's findings, written with release {release} for that release's measurements and the outline as "
        "it then was. Their numbers may differ from those in the rest of this report."
    )


def automatic_findings(results: Results) -> str:
    volumes, lesions = results.volumes, results.findings.lesions
    cavity = [f"The resection cavity holds {millilitres(volumes.cavity_ml)}."] if volumes.cavity_ml else []
    if empty := results_text.empty_finding(results):
        return " ".join([*cavity, *(_description(lesion, alone=False) for lesion in lesions), empty])
    sentences = [location_sentence(results.findings) or "Only specks are outlined, too small to be called a lesion."]
    # Beside a tumour, the list's tail of small things would bury what matters.
    named = [lesion for lesion in lesions if lesion is lesions[0] or _matters(lesion)][:_MOST_NAMED]
    sentences += [_description(lesion, alone=len(lesions) == 1) for lesion in named]
    if others := [str(lesion.id) for lesion in lesions if lesion not in named]:
        sentences.append(f"See the list for lesion{'s' if len(others) > 1 else ''} {listed(others)}.")
    if results.findings.targets:
        sentences.append(targets_sentence(results.findings))
    postoperative = bool(results.snapshot.clinical.postoperative)
    if volumes.enhancing_ml is None:
        sentences.append(f"The T2/FLAIR abnormality amounts to {_amount(volumes.whole_ml, volumes)}.")
        sentences.append("No contrast is seen in the scans, so enhancing tumour and necrosis cannot be assessed.")
    else:
        sentences += _enhancing(volumes) if volumes.enhancing_ml else _non_enhancing(volumes, postoperative)
    sentences += filter(None, [cut_off_sentence(results.findings), *cavity])
    if postoperative:
        sentences.append("The scan is post-operative, so the outline may include changes due to treatment.")
    return " ".join(sentences)


def _matters(lesion: Lesion) -> bool:
    return lesion.has_core or lesion.can_be_target or lesion.by_reader or bool(lesion.name)


def _description(lesion: Lesion, alone: bool) -> str:
    place = place_title(lesion).lower()
    aside = ", ".join(filter(None, [lesion.name, "" if alone else place]))
    subject = ("The lesion" if alone else f"Lesion {lesion.id}") + (f" ({aside})" if aside else "")
    size = lesion.leading
    if size is None and lesion.is_rim:
        return f"{subject} is a thin rim of enhancement round a cavity or cyst, not measurable."
    if size is None:
        return f"{subject} has {volume_text(lesion)}, and nothing that RANO 2.0 measures."
    how = f"{size.diameters.plane.title.lower()}{f', {BY_READER}' if size.by_reader else ''}"
    extent = f"{diameters_text(lesion)} ({how})"
    if lesion.leading_extent is Extent.ENHANCING:
        return f"{subject} {_ENHANCING_FORMS[size.form]} {extent}, {measurable_text(size)}."
    if lesion.enhancing_ml is None or not lesion.outlined:
        kind = "T2/FLAIR abnormality"
    else:
        kind = "mostly non-enhancing" if lesion.enhancing_ml else "non-enhancing"
        kind += " mass" if size.measurable else " focus"
    return f"{subject} is a {kind} of {extent} on FLAIR."


def _enhancing(volumes: TumourVolumes) -> list[str]:
    rest = "without necrosis"
    if volumes.necrosis_ml:
        rest = f"with {_amount(volumes.necrosis_ml, volumes)} of necrotic or non-enhancing tumour"
    if volumes.oedema_ml is None or volumes.whole_ml is None:
        oedema = "Oedema cannot be assessed without a T2 or a FLAIR."
    elif volumes.oedema_ml:
        added, whole = _amount(volumes.oedema_ml, volumes), _amount(volumes.whole_ml, volumes)
        oedema = f"Oedema or infiltration adds {added}, for a whole tumour of {whole}."
    else:
        oedema = "No oedema is outlined."
    return [f"Enhancing tumour amounts to {_amount(volumes.enhancing_ml, volumes)}, {rest}.", oedema]


def _non_enhancing(volumes: TumourVolumes, postoperative: bool) -> list[str]:
    """Without enhancement, what is bright on the FLAIR is mostly the tumour itself, and no reaction to it."""
    core = _amount(volumes.necrosis_ml, volumes)
    if volumes.whole_ml is None:
        found = f"There is {core} of non-enhancing tumour. Its extent cannot be assessed without a T2 or a FLAIR."
    elif postoperative and not volumes.necrosis_ml:
        found = f"FLAIR change, which may hold non-enhancing tumour, amounts to {_amount(volumes.whole_ml, volumes)}."
    else:
        part = f", of which {core} is outlined as its core" if volumes.necrosis_ml else ""
        found = f"Non-enhancing tumour with FLAIR change amounts to {_amount(volumes.whole_ml, volumes)}{part}."
    return ["No enhancing tumour is outlined.", found]


def _amount(volume_ml: float | None, volumes: TumourVolumes) -> str:
    assert volume_ml is not None, "a withheld volume has no place in a sentence"
    return lower_bound(millilitres(volume_ml), volumes.at_least)
