"""What names and acquisition parameters say about a volume."""

import re
from typing import NamedTuple

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.study import Sequence
from brats_viewer.intake.identify.series import Visit

POST_TREATMENT_ID = r"brats-gli-\d+-1\d\d"
DECATHLON_ORDER = (Sequence.FLAIR, Sequence.T1, Sequence.T1C, Sequence.T2)

_ID = re.compile(
    r"brats-[a-z]{3,4}-\d+-\d+|brats\d\d_[a-z0-9]+_[a-z0-9]+_1(?!\d)|brats\d+_(?:[a-z]+_)?\d+|brats_\d{3}(?=[_.])"
    r"|upenn-gbm-\d+_\d\d|ucsf-pdgm-\d+(?:_fu\d+d)?|\bsub-[a-z0-9]+",
    re.IGNORECASE,
)
_TIME_POINT = re.compile(r"(?<![a-z0-9])ses-[a-z0-9]+|(?<=_)(?:19|20)\d\d[01]\d[0-3]\d(?=\d{6}_)", re.IGNORECASE)
_WEIGHTING = re.compile(
    r"\b(?:(?P<T1C>t1w? ?(?:c|ce|gd|gad|post(?! ?op)))|(?P<T1>t1[nw]?(?: ?(?:pre|flair|tirm))?|mp ?rage|bravo|f?spgr)"
    r"|(?P<FLAIR>t2f|(?:t2w? ?)?flair|fla|dark ?fl\w*)|(?P<T2>t2w?))\b"
)
_BEFORE_CONTRAST = re.compile(r"\b(pre(?! ?op)|t1pre|precontrast|native?|t1n|non ?contrast|without|wo|w o|sans|ohne)\b")
_AFTER_CONTRAST = re.compile(r"\b(post(?! ?op)\w*|gd|gad\w*|contrast|ce|km|plusc|mdc)\b")
_LABEL_MAP = re.compile(r"\b(seg|segm|dseg|segmentation|labels?|mask|truth|ot|glistrboost)\b")
_OTHER_KINDS = {
    "a brain mask": r"brain ?(parenchyma )?(mask|segmentation)",
    "a localiser": r"locali[sz]er|scout|aahead\w*|survey|3 ?pl(ane)?|loc",
    "diffusion": r"dwi|dti|adc|diff|diffusion|trace\w*",
    "perfusion or functional": r"perf|perfusion|dsc|dce|p?c?asl|r?cb[vf]|bold|fmri",
    "a field map": r"field ?map\w*|fmap|b0|phasediff",
    "susceptibility-weighted": r"swi|swan|t2 ?star\w*|hemo",
    "angiography": r"tof|mra|mip",
    "a subtraction": r"subtraction|subtr|sub$",
    "a screenshot": r"screen ?(save|shot)",
}


class Acquisition(NamedTuple):
    """Times are in milliseconds; zero is not known."""

    repetition_ms: float = 0
    echo_ms: float = 0
    inversion_ms: float = 0
    contrast_agent: bool = False


def words_of(text: str) -> str:
    """Without ids and time points, whose letters mean nothing: CBICA_ASL is no perfusion scan."""
    marked = _TIME_POINT.sub(" ", _ID.sub(" ", text)).casefold().replace("t2*", "t2star")
    return re.sub(r"[\W_]+", " ", re.sub(r"\+ ?c\b|\bc ?\+", " plusc ", marked)).strip()


def other_kind(text: str) -> str | None:
    words = words_of(text)
    return next((kind for kind, pattern in _OTHER_KINDS.items() if re.search(rf"\b({pattern})\b", words)), None)


def is_label_map(name: str) -> bool:
    return bool(_LABEL_MAP.search(words_of(name))) and other_kind(name) != "a brain mask"


def guess_sequence(text: str, acquisition: Acquisition) -> Sequence | None:
    """Timing tells the weighting more surely than a name; a name tells of contrast more surely than the agent's tag."""
    words = words_of(text)
    found = [Sequence[str(match.lastgroup)] for match in _WEIGHTING.finditer(words)]
    # The last word counts, since a patient's id or a protocol's name may hold another; but "t2_tse_flair" is FLAIR.
    named = Sequence.FLAIR if {*found} == {Sequence.FLAIR, Sequence.T2} else found[-1] if found else None
    # A FLAIR whose inversion time was not recorded has the timing of a T2, so there the name comes first.
    weighting = _weighting(acquisition) or named or (Sequence.T2 if _has_t2_timing(acquisition) else None)
    if weighting not in (Sequence.T1, Sequence.T1C):
        return weighting
    if named is not Sequence.T1C and _BEFORE_CONTRAST.search(words):
        return Sequence.T1
    enhanced = Sequence.T1C in found or _AFTER_CONTRAST.search(words) or acquisition.contrast_agent
    return Sequence.T1C if enhanced else Sequence.T1


def is_proton_density(acquisition: Acquisition) -> bool:
    return acquisition.repetition_ms > 1800 and 8 <= acquisition.echo_ms < 45 and not acquisition.inversion_ms


def _weighting(acquisition: Acquisition) -> Sequence | None:
    repetition_ms, echo_ms, inversion_ms, _ = acquisition
    if echo_ms >= 60 and inversion_ms >= 1400:
        return Sequence.FLAIR
    if 0 < echo_ms <= 30 and (0 < repetition_ms < 1000 or 300 <= inversion_ms < 1400):
        return Sequence.T1
    return None


def _has_t2_timing(acquisition: Acquisition) -> bool:
    return acquisition.echo_ms >= 60 and acquisition.repetition_ms >= 1500 and not acquisition.inversion_ms


def visit_in_name(name: str) -> Visit:
    patient, time_point = _ID.search(name), _TIME_POINT.search(name)
    return Visit(patient[0] if patient else "", date=time_point[0] if time_point else "")


def clinical_from_id(patient_id: str) -> Clinical:
    """The public collections' ids tell scans after treatment, and the challenges that are not about adult glioma."""
    diagnoses = {"brats-men": "Meningioma", "brats-met": "Metastasis", "brats-ped": "Paediatric tumour"}
    follow_up = rf"{POST_TREATMENT_ID}|upenn-gbm-\d+_21|ucsf-pdgm-\d+_fu"
    return Clinical(
        postoperative=True if re.match(follow_up, patient_id, re.IGNORECASE) else None,
        diagnosis=diagnoses.get(patient_id[:9].casefold(), ""),
    )
