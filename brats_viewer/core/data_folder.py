"""Where the user's data lives."""

import os
from pathlib import Path

from platformdirs import user_data_path

HOME_VARIABLE = "BRATS_VIEWER_HOME"


def data_folder() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or user_data_path("brats-viewer", appauthor=False)).absolute()


def cases_folder() -> Path:
    return data_folder() / "cases"


def case_file(fingerprint: str) -> Path:
    return cases_folder() / f"{fingerprint}.sqlite"
