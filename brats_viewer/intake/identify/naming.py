"""What names and acquisition parameters say about a volume."""

import datetime
import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.study import Sequence
from brats_viewer.intake.identify.series import VisitIdentity

POST_TREATMENT_ID = r"brats-gli-\d+-1\d\d"
DECATHLON_ORDER = (Sequence.FLAIR, Sequence.T1, Sequence.T1C, Sequence.T2)

_ID = re.compile(
    r"brats-[a-z]{3,4}-\d+-\d+|brats\d\d_[a-z0-9]+_[a-z0-9]+_1(?!\d)|brats\d+_(?:[a-z]+_)?\d+|brats_\d{3}(?=[_.])"
    r"|upenn-gbm-\d+_\d\d|ucsf-pdgm-\d+(?:_fu\d+d)?|\bsub-[a-z0-9]+",
    re.IGNORECASE,
)
_TIME_POINT = re.compile(r"(?<![a-z0-9])ses-[a-z0-9]+|(?<=_)(?:19|20)\d\d[01]\d[0-3]\d(?=\d{6}_)", re.IGNORECASE)
_PLANES = "ax axial axi tra trans transverse sag sagittal cor coronal"
_TECHNIQUES = "se fse tse ir tirm fs fatsat 2d 3d"
_AGENT = r"gd|gad\w*|[ck]ontrast\w*|ce|km|(?<!\d\d )cm|mdc|ktr|dotarem|clariscan|magnevist|multihance|prohance|omniscan"
# Scanners and archives drop the spaces. A word is cut only if it is made of these alone, and has a telling one.
_TELLING_PARTS = {
    "t1",
    "t1w",
    "t2",
    "t2w",
    "flair",
    "mprage",
    "spgr",
    "fspgr",
    "bravo",
    "gd",
    "gad",
    "gado",
    "contrast",
}
_PARTS = _TELLING_PARTS | {
    *f"{_PLANES} {_TECHNIQUES}".split(),
    *[
        "pre",
        "post",
        "op",
        "no",
        "non",
        "wo",
        "with",
        "without",
        "c",
        "ce",
        "km",
        "cm",
        "plusc",
        "minusc",
        "sub",
        "map",
        "gre",
        "ffe",
        "fat",
        "sat",
    ],
    *[
        "mr",
        "mri",
        "brain",
        "head",
        "hr",
        "thin",
        "iso",
        "obl",
        "mpr",
        "reformat",
        "repeat",
        "rpt",
        "stealth",
        "prop",
        "propeller",
        "blade",
        "cube",
        "space",
    ],
}
_LONGEST_WORD = 40

_BETWEEN = "|".join(f"{_PLANES} {_TECHNIQUES}".split())
_WEIGHTING = re.compile(
    r"\b(?:(?P<T1C>t1w? ?(?:c|ce|gd|gad)|c t1w?)"
    rf"|(?P<T1>t1[nw]?(?:(?: (?:{_BETWEEN}))* (?:flair|dark ?fl\w*))?|mp ?rage|bravo|f?spgr)"
    r"|(?P<FLAIR>t2f|flair|fla|dark ?fl\w*)|(?P<T2>t2w?))\b"
)
_NOT_OF_CONTRAST = r"(?! ?(?:op|surg|treat|therap|resect|biops|radi|rt\b|fossa))"
_BEFORE_CONTRAST = re.compile(
    rf"\b(pre{_NOT_OF_CONTRAST}|t1n|nativ[eo]?|natif|plain|(un|non ?)enhanced|minusc|ce (none|no|false)"
    r"|without|wo|w o|sans|ohne|sin|senza|sem|zonder|bez|ut[ae]n|uden"
    rf"|(no|non|not|before|prior to|vor|voor|avant|antes( d[eo])?|prima( del)?) (iv )?({_AGENT}|c))\b"
)
_AFTER_CONTRAST = re.compile(rf"\b(post(?!eri){_NOT_OF_CONTRAST}\w*|plusc|{_AGENT})\b")
_NO_AGENT = re.compile(r"|n|no|none?|n ?a|0|x+|false|nil|(un|not |de ?id|anon|dummy|remov|redact|without|ohne).*")
_LABEL_MAP = re.compile(r"\b(seg|segm|dseg|segmentation|labels?|mask|truth|ot|glistrboost)\b")
_OTHER_KINDS = {
    "a brain mask": r"brain ?(parenchyma )?(mask|segmentation)",
    "a localiser": r"locali[sz]er|scout|aahead\w*|survey|3 ?pl(ane)?|loc",
    "diffusion": r"dwi|dti|adc|diff|diffusion|trace\w*",
    "perfusion or functional": r"perf|perfusion|dsc|dce|p?c?asl|r?cb[vf]|bold|fmri",
    "a field map": r"field ?map\w*|fmap|b0|phasediff",
    "susceptibility-weighted": r"swi\w?|swan|venobold|t2 ?star\w*|hemo|t2w? (\w+ )?(gre|ffe|fl[23]d)|(gre|ffe) t2w?",
    "steady-state": r"ciss|ci3d|fiesta|b ?ffe|trufi\w*|true ?fisp|b?ssfp",
    "angiography": r"tof|mr[av]|mip|(angio|veno)(gra\w*)?",
    "a subtraction": r"subtr\w*|soustr\w*|sustrac\w*|sottraz\w*|(?<= )sub(?! \d)|sub$|sub s\d+",
    "a phase image": r"part (phase|real|imag)|(?<!\bin )(ph|pha|phase|imaginary)$",
    "a fat image": r"fat only|^fat(?! ?(sat|sup))|\w*dixon\b.* (f|fat)$",
    "a parameter map": r"[tr][12] maps?|t[12] mapping",
    "a screenshot": r"screen ?(save|shot)",
}
_HEAD = re.compile(r"\b(brain|head\w*|skull|cerebr\w*|cran\w*|kopf|hirn|neuro)\b")
_FAR_FROM_HEAD = re.compile(
    r"\b(\w{0,2}spine|cervical\w*|thoracic|lumbar|[hbl]ws|rachis|chest|breast|abdomen|liver|pelvis|prostate|knee)\b"
)
_PART_OF_HEAD = re.compile(r"\b(neck|orbits?|orbita\w*|pituitary|sella|hypophys\w*|ia[cm]s?|tmj|face)\b")
# At Siemens "t1_mpr" is the MPRAGE itself.
_REFORMAT = re.compile(r"\b((?<!t1 )mpr|reformat\w*|rfmt|refor)\b")


class Acquisition(NamedTuple):
    """Times are in milliseconds; zero is not known. `gradient_echo` is true only where the header says so."""

    repetition_ms: float = 0
    echo_ms: float = 0
    inversion_ms: float = 0
    contrast_agent: bool = False
    flip_degrees: float = 0
    gradient_echo: bool = False


def words_of(text: str) -> str:
    """Without ids and time points, whose letters mean nothing: CBICA_ASL is no perfusion scan."""
    marked = _TIME_POINT.sub(" ", _ID.sub(" ", text)).casefold().replace("t2*", " t2star ")
    marked = re.sub(r"\+ ?[ck](?![^\W_])|(?<![a-z])c ?\+", " plusc ", marked)
    marked = re.sub(r"(?<![^\s_(])-c(?![^\W_])|(?<![a-z])c-(?![^\W_])", " minusc ", marked)
    return " ".join(_taken_apart(word) for word in re.findall(r"[^\W_]+", marked))


def _taken_apart(word: str) -> str:
    parts = _parts_of(word) if len(word) <= _LONGEST_WORD else None
    return " ".join(parts) if parts and _TELLING_PARTS.intersection(parts) else word


@lru_cache(4096)
def _parts_of(word: str) -> tuple[str, ...] | None:
    if not word:
        return ()
    for length in range(len(word), 0, -1):
        if word[:length] in _PARTS and (rest := _parts_of(word[length:])) is not None:
            return (word[:length], *rest)
    return None


def other_kind(text: str) -> str | None:
    """What the name `text` says that a series is, if that is none of the four sequences of a head."""
    words = words_of(text)
    if _FAR_FROM_HEAD.search(words) and not _HEAD.search(words):
        return "not of the head"
    return next((kind for kind, pattern in _OTHER_KINDS.items() if re.search(rf"\b({pattern})\b", words)), None)


def is_of_other_part(text: str) -> bool:
    """Whether a name, or a header's body part, speaks of another part than the brain."""
    words = words_of(text)
    return bool(_FAR_FROM_HEAD.search(words) or _PART_OF_HEAD.search(words)) and not _HEAD.search(words)


def is_reformat(text: str) -> bool:
    return bool(_REFORMAT.search(words_of(text)))


def is_label_map(name: str) -> bool:
    return bool(_LABEL_MAP.search(words_of(name))) and other_kind(name) != "a brain mask"


def is_agent(tag: object) -> bool:
    """Whether the value of a contrast agent's tag is more than a denial or an anonymiser's filler."""
    return not _NO_AGENT.fullmatch(words_of(str(tag or "")))


def weighting_of(sequence: Sequence) -> Sequence:
    """Itself, but the T1 for the T1c."""
    return Sequence.T1 if sequence is Sequence.T1C else sequence


def named_weighting(text: str) -> Sequence | None:
    """T1 (with or without contrast), T2 or FLAIR, by the name `text` alone."""
    found = [Sequence[str(match.lastgroup)] for match in _WEIGHTING.finditer(words_of(text))]
    # The last word counts, since a patient's id or a protocol's name may hold another; but "t2_tse_flair" is FLAIR.
    if {*found} == {Sequence.FLAIR, Sequence.T2}:
        return Sequence.FLAIR
    return weighting_of(found[-1]) if found else None


def named_contrast(text: str) -> bool | None:
    """Whether the name `text` says after contrast or before it; None when it says neither."""
    words = words_of(text)
    found = [match.lastgroup for match in _WEIGHTING.finditer(words)]
    if found[-1:] == ["T1C"] or re.search(rf"\bt1w? post\b{_NOT_OF_CONTRAST}", words):
        return True
    if _BEFORE_CONTRAST.search(words):
        return False
    return True if "T1C" in found or _AFTER_CONTRAST.search(words) else None


def guess_sequence(text: str, acquisition: Acquisition) -> Sequence | None:
    """Timing tells the weighting more surely than a name; a name tells of contrast more surely than the agent's tag."""
    # A FLAIR whose inversion time was not recorded has the timing of a T2, so there the name comes first.
    weighting = _weighting(acquisition) or named_weighting(text)
    if weighting is None:
        return Sequence.T2 if _has_t2_timing(acquisition) else None
    if weighting is not Sequence.T1:
        return weighting
    named = named_contrast(text)
    return Sequence.T1C if (acquisition.contrast_agent if named is None else named) else Sequence.T1


def _weighting(acquisition: Acquisition) -> Sequence | None:
    repetition_ms, echo_ms, inversion_ms, *_ = acquisition
    if echo_ms >= 60 and inversion_ms >= 1400:
        return Sequence.FLAIR
    if 0 < echo_ms <= 30 and (0 < repetition_ms < 1000 or 300 <= inversion_ms < 1400):
        return Sequence.T1
    return None


def _has_t2_timing(acquisition: Acquisition) -> bool:
    return acquisition.echo_ms >= 60 and acquisition.repetition_ms >= 1500 and not acquisition.inversion_ms


def visit_in_name(name: str) -> VisitIdentity:
    patient, time_point = _ID.search(name), _TIME_POINT.search(name)
    return VisitIdentity(patient[0] if patient else "", date=time_point[0] if time_point else "")


def date_in_name(name: str) -> datetime.date | None:
    """Year, month and day in that order, as a header, a folder or a BIDS session has them."""
    found = re.search(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)", name)
    with suppress(ValueError):
        return datetime.date(int(found[1]), int(found[3]), int(found[4])) if found else None
    return None


def is_named_for_a_visit(folder: str) -> bool:
    """Whether its name is a date and says nothing else, so that it cannot be a patient's."""
    only_a_date = re.fullmatch(r"(?i)((ses|visit|study|scan|mri?|date)[-_ ]?)?[\d._-]{8,10}", folder)
    return bool(only_a_date and date_in_name(folder))


def person_in_id(patient_id: str) -> str:
    """Without the time point that the public collections append, and in lower case."""
    pattern = r"(brats-[a-z]{3,4}-\d+)-\d+|(upenn-gbm-\d+)_\d\d|(ucsf-pdgm-\d+)_fu\d+d"
    return re.sub(f"^(?:{pattern})$", r"\1\2\3", patient_id.casefold())


def clinical_from_id(patient_id: str) -> Clinical:
    """The public collections' ids tell scans after treatment, and the challenges that are not about adult glioma."""
    diagnoses = {"brats-men": "Meningioma", "brats-met": "Metastasis", "brats-ped": "Paediatric tumour"}
    follow_up = rf"{POST_TREATMENT_ID}|upenn-gbm-\d+_21|ucsf-pdgm-\d+_fu"
    return Clinical(
        postoperative=True if re.match(follow_up, patient_id, re.IGNORECASE) else None,
        diagnosis=diagnoses.get(patient_id[:9].casefold(), ""),
    )
