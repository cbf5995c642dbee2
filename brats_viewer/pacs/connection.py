"""The one interface to both protocols, and waiting for it without losing the means to cancel."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import closing
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, TypeVar

from brats_viewer.pacs.servers import Server

if TYPE_CHECKING:
    from pydicom.dataset import Dataset

T = TypeVar("T")
Level = Literal["STUDY", "SERIES", "IMAGE"]
UID_OF_LEVEL = {"STUDY": "StudyInstanceUID", "SERIES": "SeriesInstanceUID", "IMAGE": "SOPInstanceUID"}
_TICK_S = 0.1


class Instance(NamedTuple):
    """`content` is a whole DICOM file, and the UIDs are those within it."""

    study_uid: str
    series_uid: str
    uid: str
    content: bytes


Keep = Callable[[Instance], bool]
"""Is offered what arrives, and returns whether it has kept it."""


class Connection(Protocol):
    """Methods block, and raise `PacsError`. `parallel` is how many series may be retrieved at once."""

    parallel: int

    def echo(self) -> list[str]:
        """Prove that the server answers. Returns what it was seen not to offer, as sentences."""

    def find(self, level: Level, match: Mapping[str, str], wanted: Collection[str]) -> Iterator[dict[str, str]]:
        """The `wanted` attributes of whatever has those in `match`, by keyword, as text."""

    def retrieve(self, study_uid: str, series_uid: str, modality: str, keep: Keep) -> int | None:
        """Returns how many objects the server says that it has sent, if it tells."""

    def store(self, dataset: "Dataset") -> None:
        """Returns once the server has confirmed that it has the object."""

    def close(self) -> None:
        """From any thread. What is under way ends."""


def connect(server: Server, secret: str | None = None) -> closing[Connection]:
    """Nothing is sent yet. `secret` stands in for the keyring's, to try settings before they are stored."""
    server.check()
    if server.url:
        from brats_viewer.pacs.dicomweb import DicomWeb

        return closing(DicomWeb(server, secret))
    from brats_viewer.pacs.dimse import Dimse

    return closing(Dimse(server))


def in_background(work: Callable[[], T]) -> Future[T]:
    """On a thread that can be abandoned: a silent server holds up neither a cancel nor quitting."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:  # noqa: BLE001 - the boundary of a job
            future.set_exception(error)

    threading.Thread(target=run, name="pacs", daemon=True).start()
    return future


def watch(futures: Collection[Future[T]], tick: Callable[[], None]) -> None:
    """Wait for all `futures`. `tick` is called all the while, and may raise to stop waiting."""
    while wait(futures, _TICK_S).not_done:
        tick()


def watched(work: Callable[[], T], tick: Callable[[], None]) -> T:
    tick()
    future = in_background(work)
    watch([future], tick)
    return future.result()


def one_line(value: object) -> str:
    """A server's text, without the control characters that could steer a terminal or break a table."""
    return "".join(character if character.isprintable() else " " for character in str(value)).strip()
