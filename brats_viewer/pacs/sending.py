"""Send objects, each once, and tell what became of each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from brats_viewer.core.errors import InputError
from brats_viewer.pacs.connection import Connection
from brats_viewer.pacs.errors import PacsError, Refused
from brats_viewer.pacs.outgoing import Outgoing, by_series, series_title
from brats_viewer.pacs.protocols import connect
from brats_viewer.pacs.search import instances_in
from brats_viewer.pacs.sent_log import Sent, record, sent_of
from brats_viewer.pacs.server import Server
from brats_viewer.pacs.waiting import watched
from brats_viewer.runtime.progress import Progress, no_progress

_INTERRUPTED = "Sending was stopped before the server had confirmed it."


class Unsigned(InputError):
    def __init__(self) -> None:
        super().__init__(
            "These results are not signed off, and nothing was sent. Sign them off in the window and export them "
            "again, or send them marked as preliminary with --preliminary."
        )


@dataclass
class Receipt:
    """Each of `objects` is `stored` now, was `there` already, or has one of the `failures`, which give the cause."""

    objects: Sequence[Outgoing]
    stored: set[Outgoing] = field(default_factory=set)
    there: set[Outgoing] = field(default_factory=set)
    failures: dict[Outgoing, str] = field(default_factory=dict)

    def outcome(self, series: Sequence[Outgoing]) -> str:
        """For some of the `objects`."""
        causes = [self.failures[each] for each in series if each in self.failures]
        if not causes:
            return "Already there; not sent again." if self.there.issuperset(series) else "Stored."
        start = "NOT stored." if len(causes) == len(series) else f"{len(causes)} of {len(series)} NOT stored."
        return " ".join([start, *dict.fromkeys(causes)])

    def lines(self) -> list[str]:
        return [f"{series_title(series)}: {self.outcome(series)}" for series in by_series(self.objects)]


def send(
    server: Server, objects: Sequence[Outgoing], progress: Progress = no_progress, *, preliminary: bool = False
) -> Receipt:
    """Store `objects` on `server` and record it. Call it again to resume: what the server has is not sent twice.

    Raises `Unsigned` if any is a result that is not signed off, unless those are to go as `preliminary`.
    """
    if not preliminary and any(each.preliminary for each in objects):
        raise Unsigned
    earlier = [sent for study_uid in {each.study_uid for each in objects} for sent in sent_of(study_uid)]
    confirmed = {sent.uid for sent in earlier if sent.address == server.address and not sent.failure}
    receipt, fatal = Receipt(objects), None

    def tick() -> None:
        done = len(receipt.stored) + len(receipt.there) + len(receipt.failures)
        progress(f"Sending to {server.name}: {done} of {len(objects)}", done / len(objects))

    with connect(server) as connection:
        for series in by_series(objects):
            if fatal:  # every further object would wait for the same time-out
                receipt.failures |= dict.fromkeys(series, fatal)
                continue
            try:
                _send_series(connection, server, series, confirmed, receipt, tick)
            except PacsError as error:
                fatal = str(error)
                receipt.failures |= {each: fatal for each in series if not _is_settled(each, receipt)}
    return receipt


def _send_series(
    connection: Connection,
    server: Server,
    series: list[Outgoing],
    confirmed: set[str],
    receipt: Receipt,
    tick: Callable[[], None],
) -> None:
    first, tries = series[0], []
    held = confirmed & {each.uid for each in series}
    if held:  # they may have been deleted since
        try:
            held &= watched(partial(instances_in, connection, first.study_uid, first.series_uid), tick)
        except Refused:
            pass  # it only stores, so the record is believed
        except PacsError:
            held = set()  # under the same UIDs they do no harm
    receipt.there |= {each for each in series if each.uid in held}
    try:
        for each in (each for each in series if each.uid not in held):
            tick()
            failure = _INTERRUPTED
            try:
                watched(partial(_store, connection, each), tick)
                failure = ""
                receipt.stored.add(each)
            except InputError as error:
                failure = receipt.failures[each] = str(error)
                if isinstance(error, PacsError) and not isinstance(error, Refused):
                    raise
            finally:
                tries.append(_try(server, each, failure))
    finally:
        if tries:
            record(first.study_uid, tries)


def _store(connection: Connection, each: Outgoing) -> None:
    connection.store(each.read())


def _is_settled(each: Outgoing, receipt: Receipt) -> bool:
    return each in receipt.stored or each in receipt.there or each in receipt.failures


def _try(server: Server, each: Outgoing, failure: str) -> Sent:
    return Sent(
        time=datetime.now().astimezone().isoformat(timespec="seconds"),
        server=server.name,
        address=server.address,
        study_uid=each.study_uid,
        series_uid=each.series_uid,
        series_number=each.series_number,
        title=each.title,
        class_uid=each.class_uid,
        uid=each.uid,
        preliminary=each.preliminary,
        failure=failure,
    )
