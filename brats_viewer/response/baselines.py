"""Which visits are baselines. An operation or radiotherapy changes the tumour's look, so each starts afresh."""

import datetime
from collections.abc import Sequence

from brats_viewer.case.patient import Treatment, TreatmentKind

USUAL_DAYS_AFTER_RADIOTHERAPY = (21, 35)


def first_after(treatment: Treatment, dates: Sequence[datetime.date], postoperative: Sequence[bool]) -> int | None:
    """The number of the first visit after `treatment`. One on the day of an operation has to be `postoperative`."""
    for visit, date in enumerate(dates):
        on_the_day = treatment.kind is TreatmentKind.RADIOTHERAPY or (
            postoperative[visit] and treatment.kind is not TreatmentKind.DRUG
        )
        if date > treatment.date or (date == treatment.date and on_the_day):
            return visit
    return None


def choose_baselines(
    dates: Sequence[datetime.date], postoperative: Sequence[bool], treatments: Sequence[Treatment], chosen: int | None
) -> dict[int, str]:
    """Each baseline's number among the visits of `dates`, with the reason. `chosen` is the reader's.

    A baseline at recurrence depends on the responses, so it is not among them: see `last_before_drugs`.
    """
    baselines = {0: "the first visit"} if chosen is None else {chosen: "the reader's choice"}
    irradiated = any(each.kind is TreatmentKind.RADIOTHERAPY for each in treatments)
    for treatment in treatments:
        visit = first_after(treatment, dates, postoperative)
        if visit is None or (chosen is not None and visit <= chosen):
            continue
        if treatment.kind is TreatmentKind.SURGERY:
            baselines[visit] = "the first MRI after surgery"
        elif treatment.kind is TreatmentKind.RADIOTHERAPY and chosen is None and visit < len(dates) - 1:
            days, (least, most) = (dates[visit] - treatment.date).days, USUAL_DAYS_AFTER_RADIOTHERAPY
            unusual = "" if least <= days <= most else f" (RANO 2.0 asks for {least} to {most})"
            baselines[visit] = f"the first MRI after radiotherapy, {days} days from its end{unusual}"
    before_drugs = last_before_drugs(dates, treatments)
    if before_drugs and chosen is None and not irradiated:
        baselines.setdefault(before_drugs[0], "the last MRI before the first drug")
    return dict(sorted(baselines.items()))


def last_before_drugs(dates: Sequence[datetime.date], treatments: Sequence[Treatment]) -> list[int]:
    """The numbers of the visits that were the last before a drug was started, and that a later one follows."""
    drugs = (each for each in treatments if each.kind is TreatmentKind.DRUG)
    after = {first_after(drug, dates, [False] * len(dates)) for drug in drugs}
    return sorted(visit - 1 for visit in after if visit)


def awaits_baseline(dates: Sequence[datetime.date], treatments: Sequence[Treatment]) -> bool:
    """Whether the last visit is the first after radiotherapy. It is compared with the earlier ones until more come."""
    ends = (each for each in treatments if each.kind is TreatmentKind.RADIOTHERAPY)
    return any(first_after(end, dates, [False] * len(dates)) == len(dates) - 1 for end in ends)
