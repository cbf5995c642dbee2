"""The networks beside the default, and how they are listed, fetched and imported."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from brats_viewer import InputError, SegmentationOptions, Sequence, load_study, segment
from brats_viewer.cli import main
from brats_viewer.core.errors import Cancelled
from brats_viewer.core.labels import NESTED_REGIONS
from brats_viewer.demo.phantom import generate_phantom
from brats_viewer.segmentation.labelling import to_labels
from brats_viewer.segmentation.models import library
from brats_viewer.segmentation.models.cards import Network
from brats_viewer.segmentation.models.cascade_files import file_name
from brats_viewer.segmentation.models.checkpoints import file_content
from brats_viewer.segmentation.models.installing import fetch_cascade, import_model
from brats_viewer.segmentation.networks import anisotropic, monai, pixelnet
from brats_viewer.training.segmentation.patients import cohort_patients
from tests.model_files import SHIPPED_UNET, serving, write_random_cascade
from tests.patients import dice_by_region
from tests.plain_networks import PlainAnisotropicNet


@pytest.fixture
def cascade_files(tmp_path, monkeypatch):
    return write_random_cascade(tmp_path / "model17", monkeypatch)


@pytest.fixture
def bundle(tmp_path):
    pytest.importorskip("monai")
    torch.manual_seed(0)
    network = monai._untrained().eval()
    (tmp_path / "bundle" / "models").mkdir(parents=True)
    torch.save({"model": network.state_dict()}, tmp_path / "bundle" / "models" / "model.pt")
    return tmp_path / "bundle", network


def installed():
    return sorted(path.name for path in library.models_folder().glob("*"))


def test_every_model_has_a_card(capsys):
    assert main(["models", "list"]) == 0
    listing = capsys.readouterr().out
    assert all(name in listing for name in ("unet", "pixelnet", "cascade", "monai", "not installed"))
    for name in ("unet", "pixelnet", "cascade"):
        assert main(["models", "list", name.upper()]) == 0
        card = capsys.readouterr().out
        assert all(text in card for text in ("Training data", "Licence", "Known misses", "BraTS2021_00002", "s a pat"))


def test_a_model_that_is_unknown_or_not_installed_is_refused_with_the_remedy(patient, tmp_path, capsys):
    for model, remedy in {"cascade": "models fetch cascade", "nnunet": "not one of unet, pixelnet"}.items():
        assert main(["analyze", str(patient), "--out", str(tmp_path / "out"), "--model", model]) == 2
        assert remedy in capsys.readouterr().err


def test_pixelnet_has_18_blocks_and_its_shortcut_equals_the_hypercolumns():
    network = pixelnet.load(library.find_card("pixelnet"), "cpu")
    assert sum(map(len, network.stages)) == 18
    slices = torch.randn(2, 4, 64, 96, generator=torch.Generator().manual_seed(0))
    sampled = network(slices, torch.arange(64 * 96).expand(2, -1))
    wanted = slices[:, 0] > -1
    torch.testing.assert_close(network.classify(slices, wanted), sampled[wanted.flatten(1)], atol=2e-3, rtol=1e-3)


def test_pixelnet_finds_the_phantoms_tumour(phantom):
    study = load_study(phantom)
    segmentation = segment(study, SegmentationOptions("PixelNet"))
    assert segmentation.name == "PixelNet"
    assert min(dice_by_region(segmentation.labels.full(study.grid.shape), generate_phantom().labels)) > 0.7


@pytest.mark.parametrize("network", [Network.PIXELNET, Network.CASCADE])
def test_the_papers_clean_up_says_what_it_removed(network):
    probabilities = np.zeros((3, 40, 40, 40), np.uint8)
    probabilities[0, :20, :20, :20] = probabilities[0, 30:, 30:, 30:] = 255
    labels, (note,) = to_labels(
        dict(zip(NESTED_REGIONS, probabilities, strict=True)), library.find_card(network).settings.clean_up
    )
    assert np.count_nonzero(labels) == 8000
    assert "removed 1 piece of 1.000 mL" in note


@pytest.mark.parametrize("stage", ["wt", "en"])
def test_the_cascades_network_equals_the_plain_one(cascade_files, stage, monkeypatch):
    monkeypatch.setattr(anisotropic, "_SLAB_PIXELS", 2000)
    weights = anisotropic.read_weights(cascade_files / file_name(stage, ""), stage)
    slices = torch.randn(13, 4, 24, 28, generator=torch.Generator().manual_seed(0))
    fast = anisotropic.AnisotropicNet(weights, "cpu")(slices, lambda: None)
    assert fast.std() > 0.02
    torch.testing.assert_close(fast, PlainAnisotropicNet(weights)(slices), atol=1e-3, rtol=0)


def test_the_cascade_scores_as_a_plain_port_does(real_data):
    import_model(real_data / "cascade")
    study, reference = cohort_patients(real_data / "patients" / "BraTS2021_00005")[0].read()
    found = segment(study, SegmentationOptions("cascade")).labels.full(reference.shape)
    assert dice_by_region(found, reference) == pytest.approx([0.963, 0.959, 0.880], abs=0.015)


def test_the_cascade_is_fetched_with_progress_and_can_be_removed(cascade_files, patient):
    heard = []
    with serving(cascade_files) as address:
        assert fetch_cascade(address, lambda stage, fraction: heard.append(fraction)).is_installed
    assert heard == sorted(heard)
    assert len(heard) > 18
    assert heard[-1] == 1
    study = load_study(patient)
    first, again = (segment(study, SegmentationOptions("cascade")) for _ in range(2))
    assert first == again
    with pytest.raises(InputError, match="needs all four sequences, and there is no T1\\."):
        segment(replace(study, scans=dict(list(study.scans.items())[1:])), SegmentationOptions("cascade"))
    assert main(["models", "remove", "cascade"]) == 0
    assert not installed()


@pytest.mark.parametrize(("damage", "cause"), [(lambda p: p.unlink(), "."), (lambda p: p.write_text("x"), "checksum")])
def test_a_missing_or_altered_file_installs_nothing(cascade_files, capsys, damage, cause):
    damage(cascade_files / file_name("en", "sg"))
    with serving(cascade_files) as address:
        for words in (["fetch", "cascade", "--url", address], ["import", str(cascade_files)]):
            assert main(["models", *words]) == 2
            message = capsys.readouterr().err
            assert file_name("en", "sg") in message
            assert cause in message
    assert not installed()


def test_a_cancelled_download_leaves_nothing(cascade_files):
    def progress(stage, fraction):
        if fraction > 0.3:
            raise Cancelled

    with serving(cascade_files) as address, pytest.raises(Cancelled):
        fetch_cascade(address, progress)
    assert not installed()


def test_monais_bundle_is_imported_and_run_as_the_bundle_runs_it(bundle, patient, tmp_path, monkeypatch):
    from monai.inferers import SlidingWindowInferer
    from monai.transforms import NormalizeIntensity

    folder, network = bundle
    zipped = shutil.make_archive(tmp_path / "zipped", "zip", tmp_path, "bundle")
    for source in (folder, zipped):
        assert main(["models", "import", str(source)]) == 0
    assert installed() == ["monai.safetensors"]
    monkeypatch.setattr(monai, "_WINDOW", (64, 64, 48))
    study = load_study(patient)
    images = np.array([study.scans[Sequence(s)].array[study.brain_box] for s in ("t1c", "t1", "t2", "flair")], "f4")
    with torch.no_grad():
        logits = SlidingWindowInferer((64, 64, 48))(
            NormalizeIntensity(nonzero=True, channel_wise=True)(images)[None], network
        )
    core, whole, enhancing = np.asarray(logits[0].sigmoid()) * 255 * study.brain[study.brain_box]
    found = [
        p.full(study.grid.shape)[study.brain_box]
        for p in segment(study, SegmentationOptions("monai")).probabilities.values()
    ]
    np.testing.assert_allclose(found, [whole, core, enhancing], atol=1)


class _Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_checkpoint_that_would_run_code_is_refused(tmp_path, capsys):
    torch.save({"model": _Touches(tmp_path / "ran")}, tmp_path / "model.pt")
    assert main(["models", "import", str(tmp_path)]) == 2
    assert "could run code" in capsys.readouterr().err
    assert not (tmp_path / "ran").exists()


def test_an_outline_of_most_of_the_brain_is_called_a_failure(patient, tmp_path):
    certain = {"head.bias": torch.full((32,), 99.0), "coarse_head.bias": torch.full((4,), 99.0)}
    save_file(load_file(SHIPPED_UNET) | certain, tmp_path / "broken.safetensors")
    doubts = segment(load_study(patient), SegmentationOptions(str(tmp_path / "broken.safetensors"))).doubts
    assert "covers 100% of the brain" in doubts[0]


def test_files_that_are_no_model_are_refused(tmp_path, capsys):
    weights = load_file(SHIPPED_UNET)
    save_file(weights | {"head.bias": torch.zeros(5)}, tmp_path / "narrow.safetensors")
    save_file(weights | {"head.bias": torch.full((32,), torch.nan)}, tmp_path / "nan.safetensors")
    save_file({"x": torch.zeros(1)}, tmp_path / "other.safetensors")
    (tmp_path / "newer.safetensors").write_bytes(file_content({}, {"format_version": 99}))
    (tmp_path / "cut.safetensors").write_bytes(SHIPPED_UNET.read_bytes()[:99999])
    (tmp_path / "empty.pt").touch()
    (tmp_path / "notes.txt").write_text("hello")
    causes = {"narrow": "do not fit", "nan": "not numbers", "other": "neither", "newer": "newer", "cut": "damaged"}
    for path in [*tmp_path.iterdir(), tmp_path, tmp_path / "absent"]:
        assert main(["models", "import", str(path)]) == 2
        assert causes.get(path.stem, path.name) in capsys.readouterr().err
    assert not installed()


def test_imported_weights_get_a_free_name_and_say_that_they_are_unproven(patient, tmp_path):
    assert [import_model(SHIPPED_UNET).name for _ in range(2)] == ["unet-2", "unet-3"]
    for name in ("unet", "auto", "UNET-2", "../up", ""):
        assert main(["models", "import", str(SHIPPED_UNET), "--name", name]) == 2
    assert main(["analyze", str(patient), "--out", str(tmp_path / "out"), "--model", "unet-2"]) == 0
    result = (tmp_path / "out" / "result.json").read_text()
    assert json.loads(result)["mask"]["name"].startswith("unet-2")
    assert "has not been shown to work" in result
    assert main(["models", "remove", "unet"]) == 2


def test_the_accurate_setting_of_0_2_0_gives_the_default_model(patient):
    study = load_study(patient)
    assert segment(study, SegmentationOptions("accurate")) == segment(study)
    with pytest.raises(InputError, match="already"):
        import_model(SHIPPED_UNET, "accurate")
