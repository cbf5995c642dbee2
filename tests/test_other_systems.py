"""What Windows and macOS do differently, as far as Linux can stand in."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import torch

import brats_viewer as bv
from brats_viewer.cli import main
from brats_viewer.runtime import memory, staging
from brats_viewer.runtime.files import write_files
from brats_viewer.runtime.paths import HOME_VARIABLE
from brats_viewer.segmentation.models.checkpoints import file_content, read_tensors
from brats_viewer.store.catalogue import delete_case, stored_cases
from tests.cases import store_corrected

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the other tests meet the real thing")


def files_in_use():
    names = {line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            names.add(str(descriptor.readlink()))
    return names


@pytest.fixture
def windows_files(monkeypatch):
    """Every file has a name, and one that is open or mapped can be neither renamed, replaced nor deleted."""

    def refusing(operation):
        def checked(*paths, **keywords):
            # filelock has other code for Windows.
            if {os.path.realpath(path) for path in paths if not str(path).endswith(".lock")} & files_in_use():
                raise PermissionError(errno.EACCES, "The file is being used", str(paths[0]))
            return operation(*paths, **keywords)

        return checked

    monkeypatch.setattr(staging, "_open_unnamed", lambda folder: None)
    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))


def test_a_case_on_a_share_is_stored_exported_twice_and_deleted(patient, tmp_path, monkeypatch, windows_files):
    """In a URI, what follows a UNC path's two slashes would be taken for a host."""
    monkeypatch.setenv(HOME_VARIABLE, f"/{tmp_path}/Neuro #2 100% Müller?")
    case = store_corrected(patient, "Dr A")
    assert (bv.stored_case(case.study).mask.labels == case.mask.labels).all()
    export = ["export", str(patient), "--nifti", str(tmp_path / "mask.nii"), "--stl", str(tmp_path), "--overwrite"]
    assert (main(export), main(export)) == (0, 0)
    (stored,) = stored_cases()
    delete_case(stored.key)
    assert not stored_cases()


def test_exports_are_made_in_their_own_folder(tmp_path, windows_files):
    """On Windows a file keeps the access list of the folder that it was made in, and a temporary one's is private."""
    staged = staging.Staged(tmp_path / "report.pdf")
    (hidden,) = tmp_path.iterdir()
    assert hidden.is_file()
    inode = hidden.stat().st_ino
    staged.publish()
    assert (tmp_path / "report.pdf").stat().st_ino == inode


def test_a_file_that_a_viewer_holds_stops_the_export_before_any_change(tmp_path, windows_files):
    write_files(tmp_path, {"mask": b"old", "report": b"old"}, (), overwrite=False)
    with (tmp_path / "report").open(), pytest.raises(bv.InputError, match="open in another program"):
        write_files(tmp_path, {"mask": b"new", "report": b"new"}, (), overwrite=True)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"mask": b"old", "report": b"old"}


def test_a_resumed_training_run_can_replace_its_checkpoint(tmp_path, windows_files):
    write_files(tmp_path, {"checkpoint": file_content({"moment": torch.ones(9)}, {})}, (), overwrite=False)
    state = read_tensors(tmp_path / "checkpoint")
    write_files(tmp_path, {"checkpoint": b"later"}, (), overwrite=True)
    assert state["moment"].sum() == 9


def test_windows_has_no_sysconf(monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.delattr(os, "sysconf")
        assert memory.memory_gb() == 8
