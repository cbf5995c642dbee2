"""What a segment's name or code, or a word given with --labels, says about it."""

import re
import unicodedata
from collections.abc import Mapping
from difflib import get_close_matches
from typing import NamedTuple

from brats_viewer.core.errors import InputError
from brats_viewer.core.label_schemes import SCHEMES, LabelScheme, scheme_key
from brats_viewer.core.labels import BACKGROUND, Compartment, Region

Meaning = int | Region
"""A label, `BACKGROUND` for a value that is ignored, or the core or whole tumour, which hold several labels."""

_ENHANCING = r"(contrast ?|gd ?|gadolinium ?)?enhanc(ing|ement|ed)?"
# Each is struck out of the name in this order, since "non-enhancing" also holds "enhancing".
_VOCABULARY = {
    "unenhanced": rf"\b(non|not|un) ?{_ENHANCING}|\b(netc?|nce|ncet)\b",
    "enhancing": rf"{_ENHANCING}|\b(c?et|ce|enh)\b",
    "necrosis": r"ne[ck]ro(sis|tic|se|si)|\bcyst(ic|s)?|\bncr\b",
    "oedema": r"o?edem(atous|a|e)?|\bodem\b|\b(ed|snfh)\b"
    r"|(t2 ?)?(flair|t2) ?(signal ?)?(hyper ?intens(e|ity|ities)|abnormalit(y|ies)|changes?)",
    "cavity": r"((resection|surgical) ?)?cavity|\brc\b",
    "around": r"surrounding|peri ?tumou?ral|vasogenic|invaded|infiltrat(ed|ion)",
    "core": r"core|\btc\b",
    "whole": r"whole|\bwt\b",
    "ignore": r"\b(background|ignored?|none|skip)\b",
    "tumour": r"tumou?r|glio(blasto)?ma|lesion|neoplasm|mass",
    "filler": r"\b(segment(ation)?|label|value|mask|roi|tissue|region|component|part|and|or|of|the|left|right)\b",
}
_LABEL_OF_KIND: dict[str, int] = {part.region.key: part for part in Compartment} | {"ignore": BACKGROUND}
_SPELLINGS = (*_LABEL_OF_KIND, "edema", "necrotic", "nonenhancing", "unenhancing", "background")
_EXAMPLE = "as in 1=oedema,2=enhancing,3=ignore"


class Answer(NamedTuple):
    """What the user said: a scheme, or meanings by value with one for all `others`. All are empty if nothing."""

    scheme: LabelScheme | None
    meanings: dict[int, Meaning]
    others: Meaning | None


def meaning_of(name: str) -> Meaning | None:
    """None unless every word is known and they name one thing: "enhancing vessel" is not enhancing tumour."""
    kinds = _kinds_in(name)
    labels = {label for kind, label in _LABEL_OF_KIND.items() if kind in kinds}
    if "unknown" in kinds or len(labels) > 1 or {"unenhanced", "enhancing"} <= kinds:
        return None
    if "around" in kinds:
        return Compartment.OEDEMA if labels == {Compartment.OEDEMA} else None
    if "whole" in kinds:
        return None if labels or kinds & {"unenhanced", "core"} else Region.WHOLE
    if labels:
        return labels.pop()
    if "unenhanced" in kinds:
        return Compartment.NECROSIS
    return Region.CORE if "core" in kinds else None


def says_nothing(name: str) -> bool:
    """Whether it is blank or a program's default, such as "Segment_2" or "Tissue"."""
    return _kinds_in(name) <= {"filler"}


def segment_meaning(name: str, code: str, code_meaning: str) -> Meaning | None:
    """What a segment's name and its code agree on. Either may leave it to the other by saying only "tumour"."""
    coded: Meaning | None = next((part for part in Compartment if part.dicom_code[0] == code), None)
    if coded is None:
        coded = meaning_of(code_meaning)
    named = meaning_of(name)
    if named is None:
        return coded if _kinds_in(name) <= {"filler", "tumour"} else None
    return named if coded in (None, named) else None


def parse_labels(labels: str | Mapping[int, str] | None) -> Answer:
    """Read `--labels`: a scheme's name, "1=oedema,2=enhancing,others=ignore", or such pairs as a mapping."""
    if labels is None:
        return Answer(None, {}, None)
    text = labels if isinstance(labels, str) else ",".join(f"{value}={word}" for value, word in labels.items())
    if scheme := SCHEMES.get(scheme_key(text)):
        return Answer(scheme, {}, None)
    before, *pairs = re.split(r"(\d+|\bothers?|\*)\s*[=:]", text, flags=re.IGNORECASE)
    if before.strip() or not pairs:
        raise InputError(
            f"The label scheme '{text}' is not one of {', '.join(SCHEMES)}, nor each value's meaning, {_EXAMPLE}."
        )
    meanings: dict[int | None, Meaning] = {}
    for key, words in zip(pairs[::2], pairs[1::2], strict=True):
        value, meaning = int(key) if key.isdecimal() else None, _typed_meaning(words.strip(" ,;"))
        if meanings.setdefault(value, meaning) != meaning:
            raise InputError(f"--labels gives {key} two meanings.")
        if value == 0 and meaning != BACKGROUND:
            raise InputError("The value 0 is always the background, so --labels cannot give it another meaning.")
    return Answer(None, {value: meaning for value, meaning in meanings.items() if value}, meanings.get(None))


def _typed_meaning(words: str) -> Meaning:
    if "=" not in words and not re.search(r"[,;]\s*\d", words):
        if _kinds_in(words) == {"tumour"}:
            return Region.WHOLE
        near = get_close_matches(_plain(words).replace(" ", ""), _SPELLINGS, n=1, cutoff=0.85)
        for spelling in (words, *near):
            if (meaning := meaning_of(spelling)) is not None:
                return meaning
    raise InputError(
        f"--labels does not know '{words}'. Give each value one of {', '.join(_LABEL_OF_KIND)}, {_EXAMPLE}."
    )


def _kinds_in(name: str) -> set[str]:
    rest, kinds = _plain(name), set()
    for kind, pattern in _VOCABULARY.items():
        rest, count = re.subn(pattern, " ", rest)
        if count:
            kinds.add(kind)
    if re.search(r"[^\d ]", rest):
        kinds.add("unknown")
    return kinds


def _plain(name: str) -> str:
    """Lower-case words without accents or punctuation. A plus sign stays, since it joins two things."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z\d])", " ", name)
    letters = unicodedata.normalize("NFKD", spaced.lower().replace("œ", "oe"))
    return re.sub(r"(?:[^\w+]|_)+", " ", "".join(each for each in letters if not unicodedata.combining(each))).strip()
