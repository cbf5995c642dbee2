"""Gather the licence of everything that is in a desktop build."""

import ast
import shutil
import subprocess
import sysconfig
from importlib import metadata
from pathlib import Path

from brats_viewer.runtime.paths import RESOURCES

HEADING = """Third-party software and data in BraTS Viewer

Qt and PySide6 are used under the LGPL, version 3. They are separate libraries in _internal, which you may replace;
their source is at https://download.qt.io/official_releases/.
"""
COMMON_TEXTS = Path("/usr/share/common-licenses")


def third_party_licences(work_folder: Path) -> str:
    """`work_folder` has PyInstaller's lists of what it packed."""
    packed = packed_files(work_folder)
    sections = {f"{path.parent.name}/{path.name}": path.read_text("utf-8") for path in RESOURCES.rglob("*LICENSE*")}
    sections["Python"] = next(
        path.read_text("utf-8")
        for folder in ("stdlib", "data")
        if (
            path := Path(
                sysconfig.get_path(folder, vars={"base": sysconfig.get_config_var("installed_base")}), "LICENSE.txt"
            )
        ).exists()
    )
    for package in metadata.distributions():
        files = [Path(package.locate_file(file)) for file in package.files or ()]
        if package.name != "brats-viewer" and any(file.resolve() in packed for file in files):
            sections[f"{package.name} {package.version}"] = package_licence(package, files)
    sections |= system_licences([path for path in packed if path.parts[1:3] == ("usr", "lib")])
    return "\n\n".join([HEADING, *(f"{'=' * 80}\n{title}\n\n{text}" for title, text in sorted(sections.items()))])


def packed_files(work_folder: Path) -> set[Path]:
    _, modules = ast.literal_eval((work_folder / "PYZ-00.toc").read_text("utf-8"))
    (files,) = ast.literal_eval((work_folder / "COLLECT-00.toc").read_text("utf-8"))
    return {Path(source).resolve() for _, source, _ in (*modules, *files)}


def package_licence(package: metadata.Distribution, files: list[Path]) -> str:
    named = package.metadata.get("License-Expression") or package.metadata.get("License") or ""
    words = ("licen", "copying", "notice")
    texts = [file for file in files if file.name.lower().startswith(words) and file.suffix not in (".py", ".pyc")]
    return "\n\n".join([named, *(file.read_text("utf-8", "replace") for file in texts)]).strip()


def system_licences(libraries: list[Path]) -> dict[str, str]:
    """Of the libraries taken from a Debian or Ubuntu build machine, with the standard texts that they refer to."""
    if not shutil.which("dpkg"):
        return {}
    owners = subprocess.run(["dpkg", "-S", *(f"*/{path.name}" for path in libraries)], capture_output=True, text=True)
    packages = {line.partition(":")[0] for line in owners.stdout.splitlines()}
    files = {package: Path("/usr/share/doc", package, "copyright") for package in packages}
    files |= {name: COMMON_TEXTS / name for name in ("LGPL-3", "GPL-3", "LGPL-2.1", "GPL-2", "Apache-2.0")}
    return {title: file.read_text("utf-8", "replace") for title, file in files.items() if file.exists()}
