"""Try out what the program depends on, and tell what was found. Nothing here names a patient."""

import platform
import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from tempfile import TemporaryFile

import numpy as np

from brats_viewer import __version__
from brats_viewer.core.errors import InputError, describe
from brats_viewer.doctor import networks
from brats_viewer.doctor.finding import Finding
from brats_viewer.render import remote
from brats_viewer.runtime import display
from brats_viewer.runtime.cores import usable_cores
from brats_viewer.runtime.paths import data_folder
from brats_viewer.runtime.progress import no_progress
from brats_viewer.runtime.worker import Worker, WorkerStopped

_SCRIPTS = {"Latin": "Zoë", "Greek": "Ζωή", "Cyrillic": "Зоя", "Hebrew": "זואי", "Arabic": "زوي"}
_SCRIPTS |= {"Devanagari": "ज़ोई", "Thai": "โซอี", "Chinese": "佐伊", "Japanese": "ゾーイ", "Korean": "조이"}
_EXTRAS = {"radiomics": "radiomics", "monai": "monai", "cluster": "distributed"}


def examine() -> Iterator[tuple[str, Finding]]:
    checks: dict[str, Callable[[], Finding]] = {
        "Program": _program,
        "Window": _window,
        "OpenGL": _opengl,
        "Decoders": _decoders,
        "DICOM out": _dicom_out,
        "Raw scans": _skull_stripping,
        "Segmentation": networks.segmentation,
        "GPU": networks.gpu,
        "Smart click": _smart_click,
        "Features": _features,
        "Survival": _survival,
        "Fonts": _fonts,
        "Case store": _store,
        "PACS": _pacs,
        "Keyring": _keyring,
        "Extras": _extras,
    }
    for title, check in checks.items():
        try:
            yield title, check()
        except Exception as error:  # noqa: BLE001 - a broken part is what this looks for
            yield title, Finding(describe(error), "problem")


def _program() -> Finding:
    kind = "desktop build" if getattr(sys, "frozen", False) else f"Python {platform.python_version()}"
    return Finding(f"BraTS Viewer {__version__}, {kind}, {platform.platform(terse=True)}, {usable_cores()} cores")


def _window() -> Finding:
    obstacle = display.window_obstacle()
    return Finding(obstacle, "limit") if obstacle else Finding("A display and Qt's libraries are there.")


def _opengl() -> Finding:
    worker = Worker()
    try:
        return Finding(worker.call(remote.renderer_name, progress=no_progress))
    except WorkerStopped:
        return Finding("None. The window has no 3D view; everything else works.", "limit")
    finally:
        worker.close()


def _decoders() -> Finding:
    import imagecodecs

    picture = np.arange(64 * 64, dtype=np.uint16).reshape(64, 64)
    decoded = {
        "JPEG": imagecodecs.jpeg_decode(imagecodecs.jpeg8_encode(picture, lossless=True, bitspersample=16)),
        "JPEG-LS": imagecodecs.jpegls_decode(imagecodecs.jpegls_encode(picture)),
        "JPEG 2000": imagecodecs.jpeg2k_decode(imagecodecs.jpeg2k_encode(picture, reversible=True)),
    }
    if wrong := [name for name, pixels in decoded.items() if not np.array_equal(pixels, picture)]:
        return Finding(f"{', '.join(wrong)} gave wrong pixels.", "problem")
    return Finding(f"DICOM in {', '.join(decoded)}.")


def _dicom_out() -> Finding:
    import highdicom

    return Finding(f"highdicom {highdicom.__version__} writes the DICOM objects.")


def _skull_stripping() -> Finding:
    from safetensors.numpy import load_file

    from brats_viewer.intake.prepare.skull import WEIGHTS_FILE

    load_file(WEIGHTS_FILE)
    return Finding("The skull-stripping networks load.")


def _smart_click() -> Finding:
    from safetensors.numpy import load_file

    from brats_viewer.editing.smart_click import WEIGHTS_FILE

    load_file(WEIGHTS_FILE)
    return Finding("Its weights load.")


def _features() -> Finding:
    from brats_viewer.features import tasks
    from brats_viewer.features.atlas.regions import atlas_array
    from brats_viewer.features.radiomics import kernels

    tasks.warm_up(no_progress)
    atlas_array("regions")
    return Finding(f"The atlas is there. Compiled kernels are kept in {kernels.count_textures.stats.cache_path}")


def _survival() -> Finding:
    from brats_viewer.survival.library import load_model, model_files

    for name in (names := list(model_files())):
        load_model(name)
    return Finding(f"{', '.join(names)}.")


def _fonts() -> Finding:
    from brats_viewer.export.report.templates import can_print

    found = [script for script, sample in _SCRIPTS.items() if can_print(sample)]
    text = f"Reports can print {', '.join(found)}."
    if missing := [script for script in _SCRIPTS if script not in found]:
        return Finding(f"{text} Install the Noto fonts for {', '.join(missing)}.", "limit")
    return Finding(text)


def _store() -> Finding:
    import shutil

    from brats_viewer.store.catalogue import stored_cases

    folder = data_folder()
    existing = next(place for place in (folder, *folder.parents) if place.exists())
    try:
        TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(f"{folder} cannot be written ({error.strerror}), so corrections would not be kept.") from error
    cases = stored_cases()
    text = f"{folder}: {len(cases)} stored, {shutil.disk_usage(existing).free / 1e9:.0f} GB free."
    unreadable = sum(case.folder is None for case in cases)
    return Finding(f"{text} Unreadable: {unreadable}.", "limit") if unreadable else Finding(text)


def _pacs() -> Finding:
    from brats_viewer.pacs import cache, dicomweb, dimse  # noqa: F401 - their libraries are what may be missing
    from brats_viewer.pacs.server_list import list_servers

    try:
        servers, cached_gb = len(list_servers()), cache.used_gb()
    except InputError as error:
        return Finding(str(error), "limit")
    text = f"DIMSE and DICOMweb. Servers set up: {servers}. In the cache: {cached_gb:.1f} GB."
    return Finding(f"{text} None was contacted; 'pacs test NAME' does that." if servers else text)


def _keyring() -> Finding:
    from brats_viewer.pacs.secrets import keyring_name

    try:
        return Finding(f"{keyring_name()} keeps DICOMweb passwords and tokens.")
    except InputError as error:
        return Finding(f"{error} Only DICOMweb logins need it.", "limit")


def _extras() -> Finding:
    return Finding(", ".join(f"{extra}: {'yes' if find_spec(module) else 'no'}" for extra, module in _EXTRAS.items()))
