"""The one interface to both protocols."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from pydicom.dataset import Dataset

Level = Literal["STUDY", "SERIES", "IMAGE"]
UID_OF_LEVEL = {"STUDY": "StudyInstanceUID", "SERIES": "SeriesInstanceUID", "IMAGE": "SOPInstanceUID"}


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


def one_line(value: object) -> str:
    """A server's text, without the control characters that could steer a terminal or break a table."""
    return "".join(character if character.isprintable() else " " for character in str(value)).strip()
