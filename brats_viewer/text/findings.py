"""The report's findings paragraph: the automatic one, or the reader's for as long as it describes this mask."""

import hashlib
import math
from dataclasses import replace
from typing import NamedTuple

from brats_viewer.case.results import Results
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import TumourVolumes
from brats_viewer.core.remarks import Remarks
from brats_viewer.text import results as results_text
from brats_viewer.text.lesions import BY_READER, cut_off_sentence, diameters_text, location_sentence, measurable_text
from brats_viewer.text.words import lower_bound, millilitres

OUTDATED = (
    "The outline or the measurements changed after the reader edited the findings, "
    "so the report has the automatic paragraph. The reader's text is kept in the case."
)


class Paragraph(NamedTuple):
    """`outdated` says that the reader wrote one for other results, and that `text` is the automatic one instead."""

    text: str
    by_reader: bool
    outdated: bool


def findings_of(results: Results) -> Paragraph:
    remarks = results.snapshot.remarks
    if remarks.findings and remarks.findings_basis == findings_basis(results):
        return Paragraph(remarks.findings, by_reader=True, outdated=False)
    return Paragraph(automatic_findings(results), by_reader=False, outdated=bool(remarks.findings))


def with_findings(remarks: Remarks, text: str, seen: Results) -> Remarks:
    """The reader's `text`, written in sight of the results `seen`."""
    if text.strip() in ("", automatic_findings(seen)):
        return replace(remarks, findings="", findings_basis="")
    return replace(remarks, findings=text, findings_basis=findings_basis(seen))


def findings_basis(results: Results) -> str:
    """By content, so that undoing a change makes the reader's text hold again."""
    mask = Packed.of(results.snapshot.labels)
    lengths = [lesion.diameters and lesion.diameters.lengths_mm for lesion in results.findings.lesions]
    postoperative = bool(results.snapshot.clinical.postoperative)
    facts = repr(([(side.start, side.stop) for side in mask.box], lengths, postoperative))
    return hashlib.sha256(facts.encode() + mask.values().tobytes()).hexdigest()


def automatic_findings(results: Results) -> str:
    volumes, lesions = results.volumes, results.findings.lesions
    cavity = [f"The resection cavity holds {millilitres(volumes.cavity_ml)}."] if volumes.cavity_ml else []
    if empty := results_text.empty_finding(results):
        return " ".join([*cavity, empty])
    sentences = [location_sentence(results.findings) or "Only specks are outlined, too small to be called a lesion."]
    if measured := [lesion for lesion in lesions if lesion.diameters and lesion.enhancing_ml is not None]:
        largest = max(measured, key=lambda lesion: math.prod(lesion.diameters.lengths_mm) if lesion.diameters else 0)
        subject = "The largest enhancing lesion" if len(measured) > 1 else "The enhancing lesion"
        size = f"{diameters_text(largest)} in the axial plane{f', as {BY_READER}' * largest.by_reader}"
        sentences.append(f"{subject} is {size}; by RANO it is {measurable_text(largest)}.")
    elif any(lesion.enhancing_ml for lesion in lesions):
        sentences.append("Enhancement forms only a thin rim round the cavity; by RANO it is not measurable.")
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
