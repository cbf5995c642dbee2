"""Install BraTS Viewer into .venv in this checkout, then run it or its tests.

python packaging/bootstrap.py [--torch BUILD] test [pytest's arguments]
python packaging/bootstrap.py [--torch BUILD] [brats-viewer's arguments, such as demo]

Python 3.6 must be able to read this file, to be told that it is too old.
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
ENVIRONMENT = CHECKOUT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if sys.platform == "win32" else "bin")
TORCH_VERSION = "2.13.0"
TORCH_INDEX = "https://download.pytorch.org/whl"
# What torch and PySide6 have wheels for.
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
LEAST_GLIBC = {"x86_64": "2.34", "aarch64": "2.39"}
LEAST_MACOS = "14"
# Each holds a window and its helper processes, which is about 3 GB.
MOST_TEST_PROCESSES = 4


def numbers(version: str) -> "tuple[int, ...]":
    return tuple(int(part) for part in version.split(".") if part.isdigit())


def system_obstacle() -> "str | None":
    machine = platform.machine()
    if sys.platform == "darwin":
        if machine != "arm64" or numbers(platform.mac_ver()[0]) < numbers(LEAST_MACOS):
            return f"BraTS Viewer needs macOS {LEAST_MACOS} or later on Apple silicon, and a Python built for it."
    elif sys.platform == "win32":
        if "AMD64" not in sys.version:
            return "On Windows, BraTS Viewer needs a 64-bit Python for x86-64."
    elif machine not in LEAST_GLIBC:
        return f"BraTS Viewer runs on x86-64 and 64-bit Arm, and this is {machine}."
    elif numbers(platform.libc_ver()[1]) < numbers(LEAST_GLIBC[machine]):
        found = " ".join(platform.libc_ver()).strip() or "another C library"
        return f"BraTS Viewer needs glibc {LEAST_GLIBC[machine]} or later, and this system has {found}."
    return None


def python_obstacle() -> "str | None":
    running = ".".join(platform.python_version_tuple()[:2])
    if running in PYTHONS:
        return None
    needed = f"BraTS Viewer needs Python {PYTHONS[0]} to {PYTHONS[-1]}, and this is {running}."
    for version in reversed(PYTHONS):
        command = ["py", f"-{version}"] if sys.platform == "win32" else [f"python{version}"]
        if output_of([*command, "--version"]):
            return f"{needed} Use:\n    {' '.join([*command, *sys.argv])}"
    return f"{needed} Install one from https://www.python.org/downloads/."


def output_of(command: "list[str]") -> str:
    """Empty if the program is missing or fails."""
    try:
        return subprocess.check_output(command, stderr=subprocess.DEVNULL, timeout=20).decode(errors="replace")
    except (OSError, subprocess.SubprocessError):
        return ""


def torch_build(wanted: str) -> "str | None":
    """Its name on PyTorch's index, or None for the one on pip's default index."""
    if wanted == "default" or sys.platform == "darwin":  # a Mac's only build runs on its GPU too
        return None
    if wanted == "cpu":
        return "cpu"
    gpus = output_of(["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"])
    if not gpus.strip():
        return "cu130" if wanted == "cuda" else "cpu"
    driver, _, capability = gpus.splitlines()[0].partition(", ")
    # CUDA 13 needs driver 580 and a Turing card, and CUDA 12 needs driver 525.
    if numbers(driver) >= (580,) and numbers(capability) >= (7, 5):
        return "cu130"
    if numbers(driver) >= (525,) or wanted == "cuda":
        return "cu126"
    print(f"NVIDIA's driver {driver} is too old for torch. Update it, then run this with --torch cuda.")
    return "cpu"


def pip_install(*arguments: str) -> int:
    command = [PROGRAMS / "python", "-m", "pip", "install", "--only-binary=:all:", *arguments]
    return subprocess.call(command, cwd=CHECKOUT)


def install_torch(wanted: str) -> None:
    """Only torch itself: its requirements, CUDA's libraries among them, come from the default index with the rest."""
    build = torch_build(wanted)
    if build is None:
        return
    impatient = ["--retries=1", "--timeout=10"]  # a hospital's firewall may never answer
    if pip_install("--no-deps", *impatient, f"--index-url={TORCH_INDEX}/{build}", f"torch=={TORCH_VERSION}+{build}"):
        usual = "runs on the CPU only" if sys.platform == "win32" else "brings several GB of CUDA libraries"
        print(f"torch's {build} build could not be had. Using pip's default index, whose torch {usual}.", flush=True)


def install_requirements(extras: "list[str]") -> int:
    """highdicom asks for pyjpegls, which has no wheel for Python 3.14 and which we never use."""
    import tomllib

    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = project["dependencies"] + [each for extra in extras for each in project["optional-dependencies"][extra]]
    highdicom = next(each for each in wanted if each.startswith("highdicom"))
    wanted[wanted.index(highdicom)] += "; python_version < '3.14'"
    return pip_install(f"torch=={TORCH_VERSION}", *wanted) or pip_install("--no-deps", highdicom, "-e", ".")


def install(extras: "list[str]", torch: "str | None") -> None:
    """Only when the requirements have changed, so that later starts are quick and need no network."""
    requirements = (CHECKOUT / "pyproject.toml").read_bytes() + TORCH_VERSION.encode()
    receipt = ENVIRONMENT / "-".join(["installed", *extras])
    if torch in (None, "default") and receipt.exists() and receipt.read_bytes() == requirements:
        return
    obstacle = python_obstacle() or system_obstacle()
    if obstacle:
        sys.exit(obstacle)
    print(f"Installing into {ENVIRONMENT}; the first time takes a few minutes.", flush=True)
    if not shutil.which("pip", path=str(PROGRAMS)) and subprocess.call([sys.executable, "-m", "venv", ENVIRONMENT]):
        sys.exit(1)
    for outdated in ENVIRONMENT.glob("installed*"):  # or an install that is cut short would pass for whole
        outdated.unlink()
    if torch or not any(ENVIRONMENT.glob(f"[Ll]ib/**/site-packages/torch-{TORCH_VERSION}*.dist-info")):
        install_torch(torch or "auto")
    if install_requirements(extras):
        sys.exit(1)
    subprocess.call([PROGRAMS / "python", "-m", "compileall", "-q", CHECKOUT / "brats_viewer"])  # pip -e does not
    for path in {receipt, ENVIRONMENT / "installed"}:
        path.write_bytes(requirements)


def run_tests(arguments: "list[str]") -> int:
    in_parallel = ["--numprocesses=auto", f"--maxprocesses={MOST_TEST_PROCESSES}", "--dist=loadfile"]
    # Idle OpenMP threads would spin on the cores that the other processes need. The tests read their files as UTF-8.
    settings = {"OMP_WAIT_POLICY": "PASSIVE", "PYTHONUTF8": "1"}
    command = [PROGRAMS / "python", "-m", "pytest", *in_parallel, *arguments]
    return subprocess.call(command, cwd=CHECKOUT, env={**os.environ, **settings})


def main(words: "list[str]") -> int:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--torch", choices=("auto", "cpu", "cuda", "default"))
    options, arguments = parser.parse_known_args(words)
    if arguments[:1] == ["test"]:
        install(["test"], options.torch)
        return run_tests(arguments[1:])
    install([], options.torch)
    return subprocess.call([PROGRAMS / "brats-viewer", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
