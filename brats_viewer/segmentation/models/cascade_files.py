"""Wang et al.'s published checkpoints: where they are, and what they must hash to."""

import hashlib
from pathlib import Path

PUBLISHED_AT = "https://raw.githubusercontent.com/taigw/brats17/d44297e37f4cccaf691217554980b65c2bc87990/model17/"
STAGES = ("wt", "tc", "en")
VIEWS = {"": (2, 1, 0), "sg": (0, 2, 1), "cr": (1, 2, 0)}
"""Axial, sagittal and coronal, by the files' suffix: the LPS axes that a network takes as slice, row and column."""


def file_name(stage: str, view: str) -> str:
    return f"msnet_{stage}32{view}_20000.ckpt.data-00000-of-00001"


CHECKSUMS = {
    file_name("wt", ""): "393da1a13ad95ccd87a6f26045285d94554b74d2c7f0d2c2c7561b3da024b55e",
    file_name("wt", "sg"): "4eaff6d554d5bd6f01c63f0b2030c79c0963570412176c8a9bc76c81a6eb6c5c",
    file_name("wt", "cr"): "a748e1127ec7447d6c0b3d0b468d38d854aedf09bed2dddeda58969c448b150a",
    file_name("tc", ""): "0a2763fcaef73cb394bc20aa0d8ff8554114ee2e0a3f420ea3ec558db0dce673",
    file_name("tc", "sg"): "8ab3ea118d70f5bf118760e049f99c88b0395b5186e0dcbd7d37c89f6ff05291",
    file_name("tc", "cr"): "8a59c62db9f195a6a46730f1a6a04a5c286909d14774b843565c9cfc051b41af",
    file_name("en", ""): "d866879ddd0550bc645f8bedb927e2da56731501c05e9aa0e1c44eb94b6dff05",
    file_name("en", "sg"): "5d9954f4ec8005fab91b22db501a83c5e0fd534f528dc16c535de3c3479ecba6",
    file_name("en", "cr"): "ccb54c2a7ed6d753c58b3d5e88539592b214376189d4718bf7f850dfaac385f3",
}


def is_intact(file: Path) -> bool:
    return file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == CHECKSUMS[file.name]
