import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from brats_viewer.demo import demo_folder
from brats_viewer.runtime.display import missing_libraries_message
from brats_viewer.runtime.paths import HOME_VARIABLE
from tests.patients import write_patient

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
MISSING_LIBRARIES = None if os.environ.get("CI") else missing_libraries_message()
collect_ignore = ["window"] if MISSING_LIBRARIES else []


def pytest_terminal_summary(terminalreporter):
    if MISSING_LIBRARIES:
        terminalreporter.write_line(f"The window was NOT tested. {MISSING_LIBRARIES}", yellow=True)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test touches the user's own cases."""
    folder = tmp_path_factory.mktemp("home") / "data"
    monkeypatch.setenv(HOME_VARIABLE, str(folder))
    return folder


@pytest.fixture
def patient(tmp_path):
    return write_patient(tmp_path / "patient")


@pytest.fixture(scope="session")
def phantom(tmp_path_factory):
    with demo_folder() as folder:
        return shutil.copytree(folder, tmp_path_factory.mktemp("phantom") / folder.name)


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("BRATS_VIEWER_TEST_DATA"):
        pytest.skip("BRATS_VIEWER_TEST_DATA does not name the folder of real patients")
    return Path(os.environ["BRATS_VIEWER_TEST_DATA"])
