"""Whether a window can open here, found out before Qt is imported: Qt aborts, and blames the wrong library."""

import ctypes
import os
import shutil
import sys

_FOR_ANY_PLATFORM = {
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libX11.so.6": "libx11-6",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_FOR_X11 = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}


def has_display() -> bool:
    return sys.platform != "linux" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))


def missing_libraries_message() -> str | None:
    """Names the system libraries that Qt needs here and cannot load, with the command that installs them."""
    if sys.platform != "linux":
        return None
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    needed = _FOR_ANY_PLATFORM | (_FOR_X11 if platform.startswith("xcb") else {})
    missing = {library: package for library, package in needed.items() if not _loads(library)}
    if not missing:
        return None
    if shutil.which("dnf"):
        command = "sudo dnf install " + " ".join(f"'{library}()(64bit)'" for library in missing)
    else:
        command = "sudo apt-get install " + " ".join(missing.values())
    return (
        f"The window needs system libraries that are missing: {', '.join(missing)}. Install them with:\n    {command}"
    )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def window_obstacle() -> str | None:
    return missing_libraries_message() if has_display() else "There is no display for a window."
