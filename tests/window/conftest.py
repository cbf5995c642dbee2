import multiprocessing
import sys
import threading

import pytest

from tests.pacs.fixtures import dcmqrscp, needs_orthanc, orthanc, scans  # noqa: F401


@pytest.fixture
def open_window(monkeypatch):
    """Makes windows, and fails the test on an exception in a slot or on a leaked thread or process."""
    from tests.window.driver import Driver

    errors, drivers = [], []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: errors.append(error))

    def make():
        drivers.append(Driver())
        return drivers[-1]

    yield make
    for driver in drivers:
        driver.close()
    if errors:
        raise errors[0]
    assert not multiprocessing.active_children()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("job")]


@pytest.fixture
def driver(open_window):
    return open_window()


@pytest.fixture
def outlined(driver, patient):
    """The small patient, open with its label map."""
    driver.open(patient, label_map=True)
    return driver
