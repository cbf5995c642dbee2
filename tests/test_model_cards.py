"""What a model's card holds, and where its hash is recorded."""

import hashlib
import json

import nibabel as nib
import pydicom
import pytest
from safetensors.torch import load_file, save_file

from brats_viewer import InputError, SegmentationOptions, analyze, load_study, segment
from brats_viewer.core.labels import Region
from brats_viewer.segmentation.models import cards, library
from brats_viewer.segmentation.models.cascade_files import CHECKSUMS
from brats_viewer.segmentation.models.checkpoints import file_content
from tests.dicom_files import write_study
from tests.model_files import SHIPPED_UNET
from tests.patients import pdf_pages


def site_model(path, details):
    path.write_bytes(file_content(load_file(SHIPPED_UNET), {"network": "unet", **details}))
    return str(path)


def test_the_built_in_cards_state_their_weights_hashes():
    for name in ("unet", "pixelnet"):
        card = library.find_card(name)
        assert card.published_sha256 == hashlib.sha256(card.weights.read_bytes()).hexdigest()
    lines = "".join(f"{checksum}\n" for checksum in CHECKSUMS.values())
    assert library.find_card("cascade").sha256 == hashlib.sha256(lines.encode()).hexdigest()


def test_weights_that_are_not_the_cards_are_refused(patient, tmp_path, monkeypatch):
    texts = cards.built_in_texts()
    texts["unet"]["sha256"] = "0" * 64
    (tmp_path / "cards.json").write_text(json.dumps(texts))
    monkeypatch.setattr(cards, "CARDS_FILE", tmp_path / "cards.json")
    with pytest.raises(InputError, match="not those on its card"):
        segment(load_study(patient))


def test_bare_weights_and_the_first_format_get_their_networks_settings(tmp_path):
    save_file(load_file(SHIPPED_UNET), tmp_path / "bare.safetensors")
    default = library.find_card("unet").settings
    for path in (tmp_path / "bare.safetensors", site_model(tmp_path / "first.safetensors", {"format_version": 1})):
        settings = library.find_card(str(path)).settings
        assert (settings.architecture, settings.outputs) == (default.architecture, default.outputs)
        assert [step.text for step in settings.clean_up] == [step.text for step in default.clean_up]


def test_a_files_own_thresholds_and_clean_up_decide_its_mask(patient, tmp_path):
    def whole_mm3(name, settings):
        model = site_model(tmp_path / f"{name}.safetensors", {"settings": settings})
        return Region.WHOLE.voxels_in(segment(study, SegmentationOptions(model)).labels.values()).sum()

    study, regions = load_study(patient), ("whole", "core", "enhancing", "cavity")
    low, high = (
        whole_mm3(level, {"thresholds": dict.fromkeys(regions, level), "clean_up": []}) for level in (0.1, 0.9)
    )
    assert low > high > 0
    assert whole_mm3("strict", {"clean_up": [{"step": "drop_specks", "smallest_mm3": 1e6}]}) == 0


@pytest.mark.parametrize(
    "settings", [{"clean_up": [{"step": "polish"}]}, {"clean_up": [{"step": "drop_specks"}]}, {"thresholds": {}}]
)
def test_unsound_settings_are_refused(tmp_path, settings):
    with pytest.raises(InputError, match="damaged"):
        library.find_card(site_model(tmp_path / "site.safetensors", {"settings": settings}))


def test_every_output_records_the_models_hash(tmp_path):
    out, sha256 = tmp_path / "out", library.find_card("unet").sha256
    write_study(tmp_path / "study")
    analyze(tmp_path / "study", out)
    assert json.loads((out / "result.json").read_text())["mask"]["model_sha256"] == sha256
    assert f"model={sha256[:32]}" in nib.load(out / "segmentation.nii.gz").header["descrip"].item().decode()
    assert sha256 in "".join(pdf_pages(out / "report.pdf")).replace(" ", "")
    for name in ("segmentation", "measurements", "report"):
        assert sha256 in pydicom.dcmread(out / f"{name}.dcm").SoftwareVersions
