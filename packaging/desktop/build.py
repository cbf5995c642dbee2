"""Make the self-contained desktop build for this system in dist/: python packaging/desktop/build.py

Run it in an environment that holds only BraTS Viewer with its `test` extra, a CPU build of torch and PyInstaller.
"""

import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import PyInstaller.__main__
import torch
from licences import third_party_licences
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from brats_viewer import __version__
from brats_viewer.runtime.paths import RESOURCES

HERE = Path(__file__).resolve().parent
WORK, DIST = HERE.parents[1] / "build", HERE.parents[1] / "dist"
PROGRAM = DIST / "brats-viewer"
ICON = RESOURCES / "icons" / "application.svg"
MOST_DOWNLOAD_MB = 500


def draw_icon() -> None:
    image = QImage(512, 512, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ICON)).render(painter)
    WORK.mkdir(exist_ok=True)
    image.save(str(WORK / "icon.png"))


def finish_linux() -> None:
    for file in (HERE / "add-to-menu.sh", HERE / "brats-viewer.desktop"):
        shutil.copy(file, PROGRAM)
    shutil.copy(ICON, PROGRAM / "brats-viewer.svg")
    # Only these: strip damages some libraries whose wheels were repaired with patchelf.
    patterns = ("torch/lib/libtorch_*.so", "vtkmodules/*.so*", "typst/*.so", "llvmlite/binding/*.so", "libpython*")
    libraries = [
        path for pattern in patterns for path in (PROGRAM / "_internal").glob(pattern) if not path.is_symlink()
    ]
    subprocess.run(["strip", "--strip-unneeded", *libraries], check=True)


def pack(name: str) -> Path:
    if sys.platform == "win32":
        return Path(shutil.make_archive(str(DIST / name), "zip", DIST, PROGRAM.name))
    path = DIST / f"{name}.tar.xz"
    with tarfile.open(path, "w:xz", preset=1) as archive:  # higher presets take several times as long
        archive.add(PROGRAM, PROGRAM.name)
    return path


def megabytes(path: Path) -> int:
    return round(sum(file.lstat().st_size for file in (path, *path.rglob("*"))) / 1e6)


def main() -> None:
    if torch.version.cuda:
        sys.exit("This torch is built for CUDA, which adds gigabytes. Install its CPU build.")
    draw_icon()
    options = ["--noconfirm", "--log-level=WARN", f"--workpath={WORK}", f"--distpath={DIST}"]
    PyInstaller.__main__.run([*options, str(HERE / "brats-viewer.spec")])
    if sys.platform == "darwin":
        # Beside the app, since a file added inside it would break its signature.
        shutil.rmtree(PROGRAM)
        PROGRAM.mkdir()
        shutil.move(DIST / "BraTS Viewer.app", PROGRAM)
    elif sys.platform == "linux":
        finish_linux()
    (PROGRAM / "THIRD-PARTY-LICENCES.txt").write_text(third_party_licences(WORK / "brats-viewer"), "utf-8")
    name = f"brats-viewer-{__version__}-{platform.system()}-{platform.machine()}".lower()
    archive = pack(name)
    print(f"{archive}: {megabytes(archive)} MB, {megabytes(PROGRAM)} MB unpacked")
    if megabytes(archive) >= MOST_DOWNLOAD_MB:
        sys.exit(f"The download has grown past {MOST_DOWNLOAD_MB} MB. Leave more out in the recipe.")


if __name__ == "__main__":
    main()
