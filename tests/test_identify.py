import json
import shutil

import pytest

from brats_viewer import Choice, InputError, Sequence, analyze, load_study
from brats_viewer.intake.identify.assign import UnsureOfSequences
from brats_viewer.intake.identify.examinations import SeveralStudies
from brats_viewer.intake.identify.naming import Acquisition, guess_sequence
from tests.patients import write_patient

FILES = ("t1", "t1ce", "t2", "flair", "seg")


def renamed(patient, folder, names):
    for old, new in zip(FILES, names, strict=False):
        (folder / new).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(patient / f"case_{old}.nii.gz", folder / new)
    return folder


@pytest.mark.parametrize(
    ("pattern", "words", "patient_id"),
    [
        ("Brats17_TCIA_101_1_{}", "t1 t1ce t2 flair seg", "Brats17_TCIA_101_1"),
        ("Brats18_2013_11_1_{}", "t1 t1ce t2 flair seg", "Brats18_2013_11_1"),
        ("BraTS19_CBICA_AAB_1_{}", "t1 t1ce t2 flair seg", "BraTS19_CBICA_AAB_1"),
        ("BraTS19_CBICA_ASL_1_{}", "t1 t1ce t2 flair seg", "BraTS19_CBICA_ASL_1"),
        ("diffuse_glioma_{}", "t1 t1ce t2 flair seg", "Müller T1"),
        ("BraTS20_Training_001_{}", "t1 t1ce t2 flair seg", "BraTS20_Training_001"),
        ("BraTS2021_00002_{}", "t1 t1ce t2 flair flair_seg", "BraTS2021_00002"),
        ("BraTS-GLI-00300-000-{}", "t1n t1c t2w t2f seg", "BraTS-GLI-00300-000"),
        ("VSD.Brain.XX.O.{0}.5451/VSD.Brain.XX.O.{0}.5451", "MR_T1 MR_T1c MR_T2 MR_Flair OT", "Müller T1"),
        ("UPENN-GBM-00463_11_{}", "T1 T1GD T2 FLAIR automated_approx_segm", "UPENN-GBM-00463_11"),
        ("UCSF-PDGM-0004_{}", "T1 T1c T2 FLAIR tumor_segmentation", "UCSF-PDGM-0004"),
        ("ses-pre/anat/sub-07_ses-pre_{}", "T1w ce-gadolinium_T1w T2w FLAIR dseg", "sub-07"),
        ("DICOM_{}_20240305101500_5", "t1_mprage_sag t1_mprage_sag_KM t2_tse_tra t2_tirm_dark-fluid seg", "Müller T1"),
        ("{}", "AX_T1_FLAIR AX_T1_+C T2 FLAIR_T2 Tumor_Mask", "Müller T1"),
        ("{}/image", "T1 T1_post T2 FLAIR x/seg", "Müller T1"),
    ],
)
def test_namings(patient, tmp_path, pattern, words, patient_id):
    names = [f"{pattern.format(word)}.nii.gz".replace("seg/image", "seg") for word in words.split()]
    folder = renamed(patient, tmp_path / "Müller T1", names)
    for stray in ("._t1.nii.gz", "brain_mask.nii.gz", "notes.txt", "x_DWI.nii.gz"):
        (folder / stray).touch()
    study = load_study(folder)
    assert list(study.series.values()) == names[:4]
    assert study.label_maps == (folder / names[4],)
    assert study.patient_id == patient_id


@pytest.mark.parametrize(
    ("text", "timing", "expected"),
    [
        ("t2_Flair_axial", (9420, 141, 2500, True), Sequence.FLAIR),
        ("Ax T2 FLAIR", (9000, 120, 0, False), Sequence.FLAIR),
        ("Ax T1 FLAIR", (2500, 20, 900, False), Sequence.T1),
        ("3D BRAVO", (8, 3, 450, True), Sequence.T1C),
        ("T1 pre", (500, 10, 0, True), Sequence.T1),
        ("t1 pre gad", (0, 0, 0, False), Sequence.T1),
        ("t1 post-op", (0, 0, 0, False), Sequence.T1),
        ("pre-op t1 post", (0, 0, 0, False), Sequence.T1C),
        ("pre-op t1 sag gd", (0, 0, 0, False), Sequence.T1C),
        ("series 5", (0, 0, 0, False), None),
    ],
)
def test_what_names_and_timing_say(text, timing, expected):
    assert guess_sequence(text, Acquisition(*timing)) is expected


def test_sidecars_identify_files_with_blank_names(patient, tmp_path):
    folder = renamed(patient, tmp_path / "converted", [f"{n}.nii.gz" for n in range(4)])
    with pytest.raises(UnsureOfSequences, match="No series is recognisably"):
        load_study(folder)
    t1 = {"RepetitionTime": 0.5, "EchoTime": 0.01}
    t2 = {"RepetitionTime": 5, "EchoTime": 0.1}
    for n, sidecar in enumerate([t1, t1 | {"SeriesDescription": "post"}, t2, t2 | {"InversionTime": 2.5}]):
        (folder / f"{n}.json").write_text(json.dumps(sidecar))
    assert load_study(folder).fingerprint == load_study(patient).fingerprint


def test_twins_and_extensions_in_any_letter_case(patient):
    expected = load_study(patient).fingerprint
    shutil.copy(patient / "case_t2.nii.gz", patient / "case_t1ce_bias.nii.gz")
    for name, extension in (("t1", ".NII.GZ"), ("t2", ".Nii.Gz"), ("flair", ".nii.GZ")):
        (patient / f"case_{name}.nii.gz").rename(patient / f"CASE_{name.upper()}{extension}")
    assert load_study(patient).fingerprint == expected


@pytest.mark.parametrize(
    "places", [("BraTS2021_00001", "BraTS2021_00002"), ("sub-1_ses-a", "sub-1_ses-b"), ("first/x", "second/x")]
)
def test_two_studies_are_never_mixed(tmp_path, places):
    for seed, place in enumerate(places):
        write_patient((tmp_path / place).parent, seed=seed, stem=(tmp_path / place).name)
    with pytest.raises(SeveralStudies):
        load_study(tmp_path)
    study = load_study(tmp_path, Choice(study=2))
    assert all(title.startswith(places[1]) for title in study.series.values())
    assert study.label_maps == (tmp_path / f"{places[1]}_seg.nii.gz",)


def test_one_stray_file_of_another_patient_is_not_used(tmp_path):
    write_patient(tmp_path, stem="BraTS2021_00001")
    (tmp_path / "BraTS2021_00001_t2.nii.gz").rename(tmp_path / "BraTS2021_00002_t2.nii.gz")
    with pytest.raises(SeveralStudies, match="more than one patient"):
        load_study(tmp_path)
    with pytest.raises(InputError, match="never mixed"):
        load_study(tmp_path, Choice(1, {Sequence.T2: "BraTS2021_00002_t2.nii.gz"}))


def test_ids_of_treated_or_other_tumours_fill_the_clinical_entries(tmp_path):
    assert load_study(write_patient(tmp_path / "a", stem="BraTS-GLI-02063-105")).clinical.postoperative
    assert load_study(write_patient(tmp_path / "b", stem="UPENN-GBM-00045_21")).clinical.postoperative
    assert load_study(write_patient(tmp_path / "c", stem="BraTS-MET-00002-000")).clinical.other_diagnosis


def test_options_name_files_anywhere_and_leave_sequences_out(patient, tmp_path):
    elsewhere = (patient / "case_t2.nii.gz").rename(tmp_path / "elsewhere.nii.gz")
    results = analyze(patient, mask=patient / "case_seg.nii.gz", t2=elsewhere, t1="none")
    assert list(results.snapshot.study.scans) == [Sequence.T1C, Sequence.T2, Sequence.FLAIR]
    assert elsewhere in results.snapshot.input_files
    assert Sequence.T1 in load_study(patient).scans, "an option does not overrule later runs that are sure"
    with pytest.raises(InputError, match="two sequences"):
        analyze(patient, t1="case_t1.nii.gz", t1c=patient / "case_t1.nii.gz")


def swapped_copy(source, folder, pair):
    names = load_study(source).series
    folder.mkdir()
    for sequence, name in names.items():
        partner = pair[1 - pair.index(sequence)] if sequence in pair else sequence
        shutil.copy(source / name, folder / f"{partner.value}.nii.gz")
    return folder


@pytest.mark.parametrize("pair", [(Sequence.T1, Sequence.T1C), (Sequence.T2, Sequence.FLAIR)])
def test_swapped_names_are_caught_and_the_users_word_stands(phantom, tmp_path, pair):
    folder = swapped_copy(phantom, tmp_path / "swapped", pair)
    with pytest.raises(UnsureOfSequences, match=f"{pair[0].title} and the {pair[1].title} look swapped") as caught:
        load_study(folder)
    mended = {sequence: series.key for sequence, series in caught.value.suggestion.items()}
    load_study(folder, Choice(sequences=mended))
    assert load_study(folder).fingerprint == load_study(phantom).fingerprint
    insisted = load_study(folder, Choice(sequences={sequence: f"{sequence.value}.nii.gz" for sequence in pair}))
    assert "used as you assigned" in insisted.warnings[0]


def test_swaps_are_caught_on_every_real_patient(real_data, tmp_path):
    for source in (real_data / "patients").iterdir():
        for pair in [(Sequence.T1, Sequence.T1C), (Sequence.T2, Sequence.FLAIR), (Sequence.T1, Sequence.T2)]:
            with pytest.raises(UnsureOfSequences, match=f"{pair[0].title} and the {pair[1].title} look swapped"):
                load_study(swapped_copy(source, tmp_path / f"{source.name}{pair[0].name}{pair[1].name}", pair))
