"""Other people's programs, which read the DICOM objects back. A test that needs a missing one is skipped."""

import json
import shutil
import subprocess
import sysconfig

import nibabel as nib
import numpy as np
import pytest


def run(program, *words):
    path = shutil.which(program) or shutil.which(program, path=sysconfig.get_path("scripts"))
    if not path:
        pytest.skip(f"{program} is not installed")
    return subprocess.run([path, *words], capture_output=True, errors="replace", timeout=120)


def dicom_errors(folder):
    """What dciodvfy finds in every object of `folder`; of the slices, which differ in little, the first and last."""
    slices = sorted(folder.glob("*outline_*.dcm"))
    paths = set(folder.glob("*.dcm")) - set(slices[1:-1])
    assert paths
    lines = [(path.name, line) for path in paths for line in run("dciodvfy", path).stderr.splitlines()]
    return [(name, line) for name, line in lines if "Error" in line]


def rasterised_by_plastimatch(rtstruct, t1c_folder, out):
    """Each structure's image by its name."""
    words = ["--input", rtstruct, "--referenced-ct", t1c_folder, "--output-prefix", out, "--prefix-format", "nii"]
    done = run("plastimatch", "convert", *words)
    assert done.returncode == 0, done.stdout + done.stderr
    return {path.stem: nib.load(path) for path in out.glob("*.nii")}


def segments_by_dcmqi(segmentation, out):
    """Each segment's image by its label."""
    out.mkdir()
    done = run("segimage2itkimage", "--inputDICOM", segmentation, "--outputDirectory", out, "-t", "nii", "-p", "s")
    assert done.returncode == 0, done.stdout + done.stderr
    segments = [each for group in json.loads((out / "s-meta.json").read_text())["segmentAttributes"] for each in group]
    return {each["SegmentLabel"]: nib.load(out / f"s-{each['labelID']}.nii.gz") for each in segments}


def groups_by_dcmqi(report, out):
    done = run("tid1500reader", "--inputDICOM", report, "--outputMetadata", out)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(out.read_text())["Measurements"]


def dice_in_the_world(image, region, affine):
    """Of the NIfTI `image` with the boolean `region` under `affine`, whose voxels' centres it must share."""
    places = nib.affines.apply_affine(np.linalg.solve(affine, image.affine), np.argwhere(np.asarray(image.dataobj)))
    np.testing.assert_allclose(places, places.round(), atol=0.02)
    return 2 * region[*places.round().astype(int).T].sum() / (len(places) + region.sum())
