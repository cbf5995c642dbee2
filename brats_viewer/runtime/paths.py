"""Where the program's own files and the user's data live."""

import os
from pathlib import Path

from platformdirs import user_data_path

HOME_VARIABLE = "BRATS_VIEWER_HOME"

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the folder inside the package; a checkout holds it beside the package.
RESOURCES = _PACKAGE / "resources" if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent / "resources"


def data_folder() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or user_data_path("brats-viewer", appauthor=False)).absolute()


def cases_folder() -> Path:
    return data_folder() / "cases"


def case_file(key: str) -> Path:
    return cases_folder() / f"{key}.sqlite"


def printable(text: str) -> str:
    r"""Bytes of a file's name that are no UTF-8, as an old Windows share has them, are spelt out: M\xfcller."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
