"""What the user tells about the patient."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Self

from brats_viewer.core.errors import InputError

OLDEST_YEARS = 120
LONGEST_TEXT = 200
RESECTIONS = {"gtr": "Gross total resection", "str": "Subtotal resection", "biopsy": "Biopsy only"}
IDH_STATES = {"wildtype": "Wild-type", "mutant": "Mutant"}
MGMT_STATES = {"methylated": "Methylated", "unmethylated": "Unmethylated"}

_GLIOBLASTOMA = re.compile(r"(gbm|glioblastoma( multiforme)?)( idh ?(wild ?type|wt))?( (cns )?(who )?(grade )?(4|iv))?")


@dataclass(frozen=True)
class Clinical:
    """None and the empty string mean that it is not known."""

    name: str = ""
    age_years: float | None = None
    resection: str | None = None
    postoperative: bool | None = None
    diagnosis: str = ""
    idh: str | None = None
    mgmt: str | None = None

    def __post_init__(self) -> None:
        if self.age_years is not None and not 0 <= self.age_years <= OLDEST_YEARS:
            raise InputError(
                f"An age of {self.age_years:g} years is impossible. Give it in years, 0 to {OLDEST_YEARS}."
            )
        for title, value, allowed in (
            ("resection", self.resection, RESECTIONS),
            ("IDH status", self.idh, IDH_STATES),
            ("MGMT status", self.mgmt, MGMT_STATES),
        ):
            if value is not None and value not in allowed:
                raise InputError(f"The {title} '{value}' is not one of {', '.join(allowed)}.")
        if max(len(self.name), len(self.diagnosis)) > LONGEST_TEXT:
            raise InputError(f"A name or diagnosis can have at most {LONGEST_TEXT} characters.")

    def amended(self, given: Self) -> Self:
        """What is `given`, and this where that says nothing."""
        blank = asdict(Clinical())
        return replace(self, **{name: value for name, value in asdict(given).items() if value != blank[name]})

    @property
    def other_diagnosis(self) -> bool:
        """Anything but a plain glioblastoma counts, so 'recurrent glioblastoma' does."""
        words = " ".join(re.findall(r"\w+", self.diagnosis.casefold()))
        return bool(words) and not _GLIOBLASTOMA.fullmatch(words)
