"""Which series the user assigned to which sequence, kept by the signature of the files."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from brats_viewer.core.study import Sequence
from brats_viewer.runtime.paths import data_folder

FORMAT_VERSION = 1


class Remembered(NamedTuple):
    """One that is not `binding` only answers a question; it does not overrule what is recognised for sure."""

    sequences: dict[Sequence, str]
    binding: bool


def recall(signature: str) -> Remembered | None:
    """None also when the file is unusable: the user is then asked again."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        stored = json.loads(_path(signature).read_bytes())
        if stored["format_version"] == FORMAT_VERSION:
            return Remembered({Sequence(name): key for name, key in stored["sequences"].items()}, stored["binding"])
    return None


def remember(signature: str, choice: Remembered) -> None:
    """A failure costs only the same question next time, so it does not stop the patient from opening."""
    path, sequences = _path(signature), {sequence.value: key for sequence, key in choice.sequences.items()}
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.touch(mode=0o600)
        path.write_text(
            json.dumps({"format_version": FORMAT_VERSION, "sequences": sequences, "binding": choice.binding})
        )


def _path(signature: str) -> Path:
    return data_folder() / "choices" / f"{signature}.json"
