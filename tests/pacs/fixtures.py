"""Small studies on real servers."""

import os

import keyring
import numpy as np
import pytest
from keyring.backend import KeyringBackend
from pydicom import dcmread
from pydicom.uid import generate_uid

from tests.dicom_files import PROTOCOL, series_datasets, write_study
from tests.pacs.servers import HAS_DCMTK, HAS_ORTHANC, Dcmqrscp, Orthanc

SHAPE = (48, 56, 40)


def require(is_installed, what):
    if not is_installed:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs Linux, gcc and {what}")


@pytest.fixture(scope="session")
def needs_orthanc():
    require(HAS_ORTHANC, "Orthanc with its DICOMweb plug-in")


class MemoryKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        self.secrets = {}

    def get_password(self, service, username):
        return self.secrets.get((service, username))

    def set_password(self, service, username, password):
        self.secrets[service, username] = password

    def delete_password(self, service, username):
        del self.secrets[service, username]


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    """No test touches the user's own keyring."""
    backend = MemoryKeyring()
    monkeypatch.setattr(keyring, "get_keyring", lambda: backend)
    return backend.secrets


class Scans:
    """The four sequences, and a diffusion series that nothing needs."""

    def __init__(self, folder, seed=0, **attributes):
        self.uid = generate_uid()
        attributes = {"PatientBirthDate": "19650708", "AccessionNumber": "A-77"} | attributes
        attributes |= {"StudyInstanceUID": self.uid, "FrameOfReferenceUID": generate_uid()}
        self.series = write_study(folder, SHAPE, seed=seed, **attributes)
        diffusion = {"t2": (5, "ep2d diff trace", 5000, 80, None, None)}
        self.series["dwi"] = write_study(folder / "more", (48, 56, 4), protocol=diffusion, **attributes)["t2"]
        self.folder, self.files = folder, [path for paths in self.series.values() for path in paths]


def tiny_series(slices=3, sequence="t1", **attributes):
    pixels = np.arange(16 * slices, dtype=np.int16).reshape(4, 4, slices)
    return series_datasets(pixels, np.eye(4), PROTOCOL[sequence], **{"PatientID": "other"} | attributes)


def datasets_in(paths):
    return {dataset.SOPInstanceUID: dataset for dataset in map(dcmread, paths)}


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    return Scans(tmp_path_factory.mktemp("scans"))


@pytest.fixture(scope="module")
def orthanc(needs_orthanc, tmp_path_factory, scans):
    with Orthanc(tmp_path_factory.mktemp("orthanc")) as server:
        server.load(scans.files)
        yield server


@pytest.fixture(scope="module")
def dcmqrscp(tmp_path_factory, scans):
    require(HAS_DCMTK, "DCMTK")
    with Dcmqrscp(tmp_path_factory.mktemp("dcmqrscp")) as server:
        server.load(scans.files)
        yield server
