"""A case's results as objects to send, and what each server has had of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from io import BytesIO

from pydicom import dcmread

from brats_viewer.case.results import Results
from brats_viewer.export.dicom.kinds import ObjectKind
from brats_viewer.export.report.style import ReportStyle
from brats_viewer.pacs.outgoing import Outgoing
from brats_viewer.pacs.sent_log import Sent, sent_of
from brats_viewer.pacs.server import Server
from brats_viewer.workflows.dicom_objects import chosen_objects


@dataclass(frozen=True)
class Parcel:
    """`by_kind` is in the order of sending. `notes` are for the reader."""

    by_kind: dict[ObjectKind, list[Outgoing]]
    notes: list[str]

    @property
    def objects(self) -> list[Outgoing]:
        return [each for objects in self.by_kind.values() for each in objects]

    def states_on(self, server: Server) -> dict[ObjectKind, str]:
        """For each kind, a sentence on whether it is new to `server`, by the record of what was sent."""
        tries = [sent for each in self.objects[:1] for sent in sent_of(each.study_uid)]
        stored = [sent for sent in tries if sent.address == server.address and not sent.failure]
        return {kind: _state(objects, stored) for kind, objects in self.by_kind.items()}


def parcel_of(results: Results, kinds: Collection[ObjectKind], style: ReportStyle, margin_mm: float = 0) -> Parcel:
    """The objects of `kinds`, in memory. `style` is the report's, and `margin_mm` goes round the RTSTRUCT's GTV."""
    made = chosen_objects(results, kinds, style, margin_mm)
    by_kind = {kind: [Outgoing.of(dcmread(BytesIO(each))) for each in files] for kind, files in made.files.items()}
    return Parcel(by_kind, made.notes)


def _state(objects: Sequence[Outgoing], stored: Sequence[Sent]) -> str:
    alike = [sent for sent in stored if sent.series_number == objects[0].series_number]
    count = f"{len(objects)} images. " if len(objects) > 1 else ""
    if not alike:
        return f"{count}Not sent yet."
    when = f"{datetime.fromisoformat(alike[-1].time):%Y-%m-%d %H:%M}"
    there = {sent.uid for sent in alike} & {each.uid for each in objects}
    if not there:
        return f"{count}Replaces what was sent on {when}, which stays there."
    return f"{count}Sent on {when}." if len(there) == len(objects) else f"{count}Only {len(there)} were sent on {when}."
