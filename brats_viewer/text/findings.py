"""The report's findings paragraph: the automatic one, or the reader's for as long as it describes this mask."""

from dataclasses import replace
from typing import NamedTuple

from brats_viewer.case.findings_basis import findings_basis
from brats_viewer.case.results import Results
from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.labels import TumourVolumes
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.core.remarks import Remarks
from brats_viewer.core.study import Sequence
from brats_viewer.features.lesions.findings import Findings, Lesion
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
IMPRESSION_OUTDATED = "The outline or the measurements changed after the Impression was written. It may no longer hold."
_FEW, _MOST_DESCRIBED, _MOST_NAMED = 3, 5, 15
_LARGE_MM2 = 50 * 40
_PATCHY_SHARE = 0.2  # of the core; a ring that enhances less would not be called thick by eye
_ENHANCING_FORMS = {
    Form.SOLID: "has enhancement of",
    Form.RING: "is a thick enhancing ring of",
    Form.NODULE: "is an enhancing rim with a nodule of",
    Form.THIN_RIM: "is a thin enhancing rim that spans",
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


def is_impression_outdated(snapshot: Snapshot) -> bool:
    basis = snapshot.remarks.impression_basis
    return bool(snapshot.remarks.impression and basis) and basis != findings_basis(snapshot)


def with_impression(now: Snapshot, text: str) -> Remarks:
    """The remarks with the reader's `text`, written or confirmed for the case as it is `now`."""
    return replace(now.remarks, impression=text, impression_basis=text and findings_basis(now))


def earlier_label(release: str) -> str:
    """For findings that the reader wrote with that `release`."""
    return (
        f"The reader's findings, written with release {release} for that release's measurements and the outline as "
        "it then was. Their numbers may differ from those in the rest of this report."
    )


def automatic_findings(results: Results) -> str:
    """The paragraph that is generated from `results`."""
    volumes, findings = results.volumes, results.findings
    postoperative = bool(results.snapshot.clinical.postoperative)
    cavity = [f"The resection cavity holds {millilitres(volumes.cavity_ml)}."] if volumes.cavity_ml else []
    if empty := results_text.empty_finding(results):
        return " ".join([*cavity, empty, *_lesion_sentences(results)])
    sentences = [location_sentence(findings) or "Only specks are outlined, too small to be called a lesion."]
    sentences += _lesion_sentences(results)
    if findings.targets:
        sentences.append(targets_sentence(findings))
    if volumes.enhancing_ml is None:
        sentences.append(f"The T2/FLAIR abnormality amounts to {_amount(volumes.whole_ml, volumes)}.")
        cause = "No contrast is seen in the scans"
        if results.snapshot.segmentation.is_undivided:
            cause = "The outline is not divided into compartments"
        sentences.append(f"{cause}, so enhancing tumour and necrosis cannot be assessed.")
    elif not volumes.enhancing_ml:
        sentences += _non_enhancing(volumes, postoperative)
    elif findings.lesions and findings.lesions[0].leading_extent is Extent.FLAIR:
        sentences.append(
            f"The whole abnormality amounts to {_amount(volumes.whole_ml, volumes)}, of which "
            f"{_amount(volumes.enhancing_ml, volumes)} enhances. What is outlined as oedema may be tumour."
        )
    else:
        sentences += _enhancing(volumes)
    sentences += filter(None, [cut_off_sentence(findings), *cavity])
    if postoperative:
        sentences.append("The scan is post-operative, so the outline may include changes due to treatment.")
    return " ".join(sentences)


def matters(lesion: Lesion, findings: Findings) -> bool:
    """Whether `lesion`, one of `findings`, has to be named and shown."""
    if lesion is findings.lesions[0] or len(findings.lesions) <= _FEW:
        return True
    return lesion.has_core or lesion.can_be_target or lesion.by_reader or bool(lesion.name)


def by_importance(findings: Findings) -> list[Lesion]:
    """The lesions of `findings`: the targets, the main one, the reader's, the others that matter, and the rest."""
    main = findings.lesions[:1]
    return sorted(
        findings.lesions,
        key=lambda each: (not each.target, each not in main, not each.by_reader, not matters(each, findings)),
    )


def _lesion_sentences(results: Results) -> list[str]:
    """Beside a tumour, a long tail of small things would bury what matters, so the further down, the briefer."""
    findings = results.findings
    ranked = by_importance(findings)
    important = [lesion for lesion in ranked if matters(lesion, findings)]
    described = important[:_MOST_DESCRIBED]
    sentences = [_description(lesion, results) for lesion in findings.lesions if lesion in described]
    if named := important[_MOST_DESCRIBED:_MOST_NAMED]:
        mentions = [f"{lesion.id} ({_brief(lesion)})" for lesion in findings.lesions if lesion in named]
        sentences.append(f"There {'are also lesions' if len(named) > 1 else 'is also lesion'} {listed(mentions)}.")
    if left := len(ranked) - len(described) - len(named):
        kind = "lesion" if important[_MOST_NAMED:] else "small T2/FLAIR change"
        sentences.append(f"The table lists {left} more {kind}{'s' * (left > 1)}.")
    return sentences


def _brief(lesion: Lesion) -> str:
    size = lesion.leading
    facts = [lesion.name or place_title(lesion).lower(), diameters_text(lesion) if size else volume_text(lesion)]
    return ", ".join(filter(None, [*facts, BY_READER if size and size.by_reader else ""]))


def _description(lesion: Lesion, results: Results) -> str:
    alone = len(results.findings.lesions) == 1 and not results_text.empty_finding(results)
    aside = ", ".join(filter(None, [lesion.name, "" if alone else place_title(lesion).lower()]))
    subject = ("The lesion" if alone else f"Lesion {lesion.id}") + (f" ({aside})" if aside else "")
    size = lesion.leading
    if size is None and lesion.is_rim:
        return f"{subject} is a thin rim of enhancement round a cavity or cyst, not measurable."
    if size is None:
        return f"{subject} has {volume_text(lesion)}, and nothing that RANO 2.0 measures."
    how = f"{size.diameters.plane.title.lower()}{f', {BY_READER}' if size.by_reader else ''}"
    if lesion.leading_extent is Extent.FLAIR:
        sequence = Sequence.FLAIR if Sequence.FLAIR in results.snapshot.study.scans else Sequence.T2
        kind = _flair_kind(lesion, bool(results.snapshot.clinical.postoperative))
        return f"{subject} is {kind} of {diameters_text(lesion)} on {sequence.title} ({how}), {measurable_text(size)}."
    extent = f"{diameters_text(lesion)} ({how})"
    if size.by_reader and lesion.hardly_enhances:
        outlined = f"only {millilitres(lesion.enhancing_ml)}" if lesion.enhancing_ml else "none"
        return f"{subject} measures {extent}, but {outlined} of it is outlined as enhancing."
    if size.form is Form.RING and (lesion.enhancing_ml or 0) < _PATCHY_SHARE * lesion.volume_ml:
        return (
            f"{subject} is mostly necrotic or non-enhancing. Its sparse enhancement, taken as a ring, spans {extent}, "
            f"{measurable_text(size)}."
        )
    status = "not measurable" if size.form is Form.THIN_RIM else measurable_text(size)
    return f"{subject} {_ENHANCING_FORMS[size.form]} {extent}, {status}."


def _flair_kind(lesion: Lesion, postoperative: bool) -> str:
    """Only of an untreated lesion, seen with contrast, can it be said that it is a mass that does not enhance."""
    if lesion.enhancing_ml is None or not lesion.outlined or postoperative:
        return "an area of high signal"
    if not lesion.can_be_target:
        return "a small focus"
    size = "large " if lesion.product_mm2 >= _LARGE_MM2 else ""
    enhancement = f"{size and 'large, '}mostly non-enhancing" if lesion.enhancing_ml else f"{size}non-enhancing"
    return f"a {enhancement} mass"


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
