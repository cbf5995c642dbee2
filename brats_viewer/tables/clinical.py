"""Clinical facts as people type them, in a table or an option."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.errors import InputError
from brats_viewer.tables.cells import NO, TICK, YES, is_blank, one_of, spelling
from brats_viewer.tables.columns import NO_CHOICES, ColumnChoices, Columns, Fact, Reading
from brats_viewer.tables.ids import match_rows, read_patient_tables


def parse_age(text: str) -> float | None:
    """Years from what a person types, such as '62', '62,5' or '62 years'; None when it is blank."""
    if not text.strip():
        return None
    number = re.fullmatch(r"(-?\d+(?:[.,]\d*)?(?:e\+?0?[0-2])?)\s*(?:y|yrs?|years?)?", text.strip().casefold())
    if number is None:
        raise InputError(f"The age '{text}' is not a number of years.")
    return float(number[1].replace(",", "."))


_NEARLY_ALL = r"(>=?|over)9[0-9](%|percent)?"
_MUTATION = r"p?(r(132|172)[a-z]|arg(132|172)[a-z]{3})"


def parse_resection(text: str) -> str | None:
    """UPENN-GBM's 'GTR>90%' counts as gross total, and 'not GTR>90%' and 'GTR<90%' as subtotal."""
    spellings = {
        "gtr": rf"gtr(90%?)?|(gtr)?{_NEARLY_ALL}|(gross)?total(resection)?|complete(resection)?",
        "str": rf"str|notgtr(90%?|{_NEARLY_ALL})?|(gtr|str)?<=?9[0-9]%?|(subtotal|partial)(resection)?",
        "biopsy": r"bx|(stereotactic|needle)?biopsy(only)?",
    }
    return one_of("resection", text, spellings)


def parse_idh(text: str) -> str | None:
    """A sign or a tick tells whether there is a mutation. A 1 or a yes does so only under a heading that asks that."""
    spellings = {
        "wildtype": r"(idh[12]*)?(wt|wild(type?)?|neg(ative?)?|(not|non|un)mutated|-(ve)?|✗)",
        "mutant": rf"(idh[12]*)?(mut(ant|ated|ation)?(nos)?|pos(itive?)?|{_MUTATION}|\+(ve)?|{TICK})",
    }
    return one_of("IDH status", text, spellings)


def parse_mgmt(text: str) -> str | None:
    """'Positive' and 1 mean methylated, as in UCSF-PDGM and BraTS 2021."""
    spellings = {
        "methylated": rf"(mgmt)?(meth(ylated)?|pos(itive?)?|\+(ve)?)|{YES}",
        "unmethylated": rf"(mgmt)?((un|not|non)meth(ylated)?|neg(ative?)?|-(ve)?)|{NO}",
    }
    return one_of("MGMT status", text, spellings)


def _parse_timing(text: str) -> bool | None:
    timing = one_of("answer", text, {"pre-operative": _PRE + _OP, "post-operative": _POST + _OP})
    return None if timing is None else timing == "post-operative"


def _parse_diagnosis(text: str) -> str | None:
    if is_blank(text):
        return None
    if not any(map(str.isalpha, text)) or re.fullmatch(f"{YES}|{NO}", spelling(text)):
        raise InputError(f"'{text}' does not name a diagnosis.")
    return text


def _parse_grade(text: str) -> str | None:
    """A grade that rules a glioblastoma out, as a diagnosis."""
    grade = r"(cns)?(who)?(grade|g|°)?"
    spellings = {
        "1": f"{grade}(1|i)",
        "2": f"{grade}(2|ii)",
        "3": f"{grade}(3|iii)",
        "4": f"{grade}(4|iv)",
        "LGG": r"lgg|low(er)?(grade)?",
        "HGG": r"hgg|high(grade)?|gbm|glioblastoma",
    }
    value = one_of("grade", text, spellings)
    if value in (None, "4", "HGG"):
        return None
    return "Low-grade glioma" if value == "LGG" else f"Grade {value} tumour"


def answering(yes: object, no: object, otherwise: Callable[[str], object]) -> Callable[[str], object]:
    """A parser for the cells under a heading that asks a question.

    They stand for `yes` or `no`. One that is no such answer may speak for itself, and goes to `otherwise`.
    """

    def parse(text: str) -> object:
        if re.fullmatch(rf"{YES}|\+|pos(itive)?|present", spelling(text)):
            return yes
        if re.fullmatch(rf"{NO}|-|neg(ative)?|absent", spelling(text)):
            return no
        return otherwise(text)

    return parse


def _or_blank(parse: Callable[[str], object]) -> Callable[[str], object]:
    return lambda text: None if is_blank(text) else parse(text)


_PRE, _POST, _OP = "(pre|before)", "(post|after)", "(op|operative|surgery|surgical|resection|treatment)?"
_ANSWER = r"(status|state|result|value|yn|yesno)*\??"
_TREATMENT = r"(op\b|operat|surg|rese[ck]t|craniotom|treat)"
_IDH = r"idh(1|2|12)?(gene|r132h)?"
_MGMT = r"mgmt(p|promot[eo]r)?"
_FACT_ITSELF = r"^(?!.*\b(date|datum|time|age|days?|weeks?|months?|years?|volume|ml|mm3|kps|ecog)\b).*"
"""'Date of surgery' and 'Age at diagnosis' are about something else."""

AGE = Fact(
    "the age",
    [Reading("age", r"(patients?)?age(at(scan|mri|imaging))?(in)?(y|yrs?|years)?", _or_blank(parse_age))],
    gist=None,
)
_NAME = Fact("the name", [Reading("name", r"(patients?)?name", lambda text: text or None)])
_GRADE = Fact(
    "the tumour's grade",
    [Reading("grade", r"(cns|who|tumou?r|histologic(al)?)*grade", _parse_grade)],
    hint=_FACT_ITSELF + r"\b(grade|grading|grad)\b",
    cells=r"^(lgg|low(er)? grade|(who )?grade (2|3|ii|iii))$",
)
_FACTS = {
    "resection": Fact(
        "the resection",
        [
            Reading(
                "resection",
                rf"(extent|type)?(of)?(resection|surgery|operation|eor)(extent|type)?{_ANSWER}",
                parse_resection,
            ),
            Reading("gross-total", rf"gtr{_NEARLY_ALL}{_ANSWER}", answering("gtr", "str", parse_resection)),
        ],
        hint=_FACT_ITSELF + r"(rese[ck]t|surg(?!eon)|chirurg|cirug|operation|craniotom|biops|\b(eor|gtr|op)\b)",
        cells=r"^(not )?(gtr|str|biops(y|ie|ia)|(gross |sub ?|near )total|debulking)\b|rese[ck]tion\b",
        optional=True,
    ),
    "postoperative": Fact(
        "whether the scan was made after surgery",
        [
            Reading(
                "postoperative",
                rf"(is)?post(op|operative|surgery)(scan|mri|imaging)?{_ANSWER}",
                answering(True, False, _parse_timing),
            ),
            Reading(
                "preoperative",
                rf"(is)?pre(op|operative|surgery)(scan|mri|imaging)?{_ANSWER}",
                answering(False, True, _parse_timing),
            ),
        ],
        hint=_FACT_ITSELF + rf"\b((pre|post|prior|previous|before|after) ?(to )?{_TREATMENT}|operated|pretreated)",
        cells=rf"^(post|after) ?{_TREATMENT}|^(recurren(t|ce)|rezidiv)\b",
    ),
    "diagnosis": Fact(
        "the diagnosis",
        [
            Reading(
                "diagnosis",
                r"(final|integrated|(histo)?patholog(ic|ical|y)|histologic(al)?|tumou?r)*"
                r"(diagnos[ie]s?|histolog(y|ie)|(histo)?patholog(y|ie)|tumou?rtype|dx)(who(20\d\d)?)?",
                _parse_diagnosis,
            )
        ],
        hint=_FACT_ITSELF + r"(diagnos(?!tics)|h?istol|patholog|\b(dx|entity|disease|icd)|tumou?r ?(type|typ|art)\b)",
        cells=r"^(?!.*\b(nii|nrrd|dcm)\b).*(glioblast|glio(ma|sarc)|astro[cz]yt|oligodendro|ependymom|metasta|lymphom|meningi?e?om"
        r"|abs[cz]ess)|^(gbm|mets?|pcnsl)\b(?! ?\d)",
        gist=lambda diagnosis: Clinical(diagnosis=diagnosis[:200]).other_diagnosis,
    ),
    "idh": Fact(
        "IDH",
        [
            Reading("idh", _IDH + _ANSWER, parse_idh),
            Reading(
                "idh-mutant",
                rf"{_IDH}(mut(ant|ated|ation|ational)?|\+){_ANSWER}",
                answering("mutant", "wildtype", parse_idh),
            ),
            Reading("idh-wildtype", rf"{_IDH}(wt|wildtype){_ANSWER}", answering("wildtype", "mutant", parse_idh)),
        ],
        hint=_FACT_ITSELF + r"(\bidh|r132|isocitrat)",
        cells=r"^(idh|(wild ?type?|wt|mut(ant|ated|iert)?)$)|r132|r172",
        dash_is_no=True,
    ),
    "mgmt": Fact(
        "MGMT",
        [
            Reading("mgmt", rf"{_MGMT}(meth(ylation|ylated)?|\+)?{_ANSWER}", parse_mgmt),
            Reading(
                "mgmt-unmethylated",
                rf"{_MGMT}unmethylated{_ANSWER}",
                answering("unmethylated", "methylated", parse_mgmt),
            ),
        ],
        hint=_FACT_ITSELF + r"(mgmt|methyl)",
        cells=r"meth?[yi]l(at|ier|ad|e)|^mgmt",
        optional=True,
        dash_is_no=True,
    ),
}
"""By the field of `Clinical` that each gives."""

CLINICAL_FACTS = (_NAME, AGE, *_FACTS.values(), _GRADE)


def read_clinical(columns: Columns, rows: Collection[int] | None = None) -> list[Clinical]:
    """What each row of the table says about its patient. Given `rows`, the others are not read and say nothing."""
    facts = {"name": _NAME, "age_years": AGE, **_FACTS}
    values = {field: columns.read(fact, rows) for field, fact in facts.items()}
    entries = []
    for row, low_grade in enumerate(columns.read(_GRADE, rows)):
        said = {field: each[row] for field, each in values.items() if each[row] is not None}
        try:
            clinical = Clinical(**said)
        except InputError as error:
            raise InputError(f"{columns.table.place(row)}: {error}") from None
        if low_grade and not clinical.other_diagnosis:
            clinical = clinical.amended(Clinical(diagnosis=low_grade))
        entries.append(clinical)
    return entries


class ClinicalTable(NamedTuple):
    """`entries` are by patient. `notes` name every column, row and patient that was left aside."""

    entries: dict[str, Clinical]
    notes: list[str]


def read_clinical_table(path: Path, ids: list[str], choices: ColumnChoices = NO_CHOICES) -> ClinicalTable:
    """What the table at `path` says about the patients `ids`, with its columns as `choices` have them."""
    [columns] = read_patient_tables([path], choices)
    table, matches = columns.table, match_rows(columns.table, ids)
    if not matches.rows:
        held = ", ".join(matches.strangers[:3]) or "none"
        raise InputError(f"No id in {table.path.name} ({held}) matches a patient's folder ({', '.join(ids[:3])}).")
    columns.use(matches.column)
    said = read_clinical(columns, {row for rows in matches.rows.values() for row in rows})
    columns.refuse_lookalikes(CLINICAL_FACTS)
    for patient, (first, *others) in matches.rows.items():
        for other in others:
            if said[other] != said[first]:
                lines = f"lines {table.lines[first]} and {table.lines[other]}"
                raise InputError(f"{table.path.name}, {lines}: the two rows for {patient} differ. Remove one.")
    notes, unlisted = columns.notes(), [each for each in ids if each not in matches.rows]
    for left, what in ((matches.strangers, "Ids in the table that match no folder"), (unlisted, "Not in the table")):
        if left:
            notes.append(f"{what} ({len(left)}): {', '.join(left)}")
    return ClinicalTable({patient: said[rows[0]] for patient, rows in matches.rows.items()}, notes)
