import shutil
from unittest.mock import Mock

import keyring
import pytest
import torch
from keyring.backends import fail

from brats_viewer.cli import main
from brats_viewer.doctor import networks
from brats_viewer.runtime import devices


@pytest.fixture(autouse=True)
def no_keyring(monkeypatch):
    monkeypatch.setattr(keyring, "get_keyring", fail.Keyring)


def lines_of(capsys):
    return {line[9:23].strip(): (line[:9].strip(), line[23:]) for line in capsys.readouterr().out.splitlines()}


def test_a_sound_install_has_no_problem(capsys, home):
    assert main(["doctor"]) == 0
    found = lines_of(capsys)
    assert {"GPU", "OpenGL", "Decoders", "Segmentation", "Survival", "Fonts", "Case store"} <= found.keys()
    assert "Not installed: cascade" in found["Segmentation"][1]
    assert found["Fonts"][1].startswith("Reports can print Latin, Greek, Cyrillic")
    assert f"{home}: 0 stored" in found["Case store"][1]
    assert "Servers set up: 0" in found["PACS"][1]
    assert found["Keyring"][0] == "limit" and "no keyring" in found["Keyring"][1]
    assert not home.exists()


def test_a_data_folder_that_cannot_be_written_is_a_problem(capsys, home, monkeypatch):
    home.touch()
    monkeypatch.setenv("DISPLAY", "")
    assert main(["doctor"]) == 1
    assert lines_of(capsys)["Case store"][0] == "problem"


@pytest.mark.parametrize(
    ("on_gpu", "state", "words"),
    [
        (lambda found: found, "ok", "Test GPU ran the model"),
        (lambda found: found[::-1], "problem", "Test GPU outlines differently"),
        (Mock(side_effect=RuntimeError("no kernel image.\nMore")), "limit", "cannot run the model (no kernel image)"),
    ],
)
def test_the_model_runs_on_the_gpu_that_is_named(monkeypatch, on_gpu, state, words):
    on_cpu = networks._whole_tumour_on("cpu")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Test GPU")
    monkeypatch.setattr(networks, "_whole_tumour_on", lambda device: on_gpu(on_cpu) if device == "cuda" else on_cpu)
    finding = networks.gpu()
    assert (finding.state, words in finding.text) == (state, True), finding


def test_a_card_that_torch_leaves_idle_is_named_with_the_remedy(monkeypatch):
    monkeypatch.setattr(devices, "choose_device", lambda wanted: "cpu")
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr(shutil, "which", lambda program: program)
    finding = networks.gpu()
    assert (finding.state, "--torch cuda" in finding.text) == ("limit", True)
