# PyInstaller's recipe. build.py runs it, after drawing the icon.

import re
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from brats_viewer import __version__
from brats_viewer.runtime.paths import RESOURCES

ICON = str(Path(workpath).parent / "icon.png")

UNUSED_MODULES = """
tkinter readline IPython pytest hypothesis mypy jedi pandas OpenGL h5py gdcm monai radiomics dask distributed
SimpleITK jpeg_ls _CharLS lifelines pypdfium2 trustme
PyQt5 PyQt6 PySide6.QtQml PySide6.QtQuick PySide6.QtNetwork PySide6.QtSql PySide6.QtDBus PySide6.QtDesigner
pyqtgraph.opengl pyqtgraph.examples pyqtgraph.jupyter torch.utils.tensorboard vtkmodules.all
""".split()
UNUSED_FILES = re.compile(
    r"torch/(include|test|share|testing/_internal)/|torch/bin/protoc|torch/bin/.*[Tt]est|torch/lib/.*(_test|backend_with)"
    r"|Qt/translations/|Qt6(Quick|Qml|Pdf|VirtualKeyboard|EglFs|EglFS|Network)|plugins/(egldeviceintegrations|generic|platformthemes/libqgtk)"
    r"|platforms/libq(eglfs|linuxfb|vnc|vkkhr|minimal)|pydicom/data/(test_files|charset_files)/|nibabel/.*tests/"
    r"|sklearn/datasets/(data|images|descr)/|mpl-data/sample_data/"
    r"|dist-info/(RECORD|direct_url.json)|plugins/platforminputcontexts/libqtvirtualkeyboard"
    # What only the GTK theme needs.
    r"|^lib(gtk|gdk|atk|atspi|cairo|pango|epoxy|pixman|thai|datrie|fribidi|harfbuzz\.|graphite|gio-|gmodule|gobject|mount|blkid|selinux)"
    # The system's graphics drivers need the system's own copies of these.
    r"|^lib(stdc\+\+|gcc_s|GL|GLX|EGL|GLdispatch|gbm|drm|X11|xcb)\.so"
)
# imagecodecs finds its modules by name, and its own hook would take all sixty.
CODECS = [f"imagecodecs._{name}" for name in "shared shared_cython imcd jpeg8 jpegsof3 ljpeg jpegls jpeg2k".split()]

analysis = Analysis(
    ["launch.py"],
    hiddenimports=[*collect_submodules("brats_viewer"), *CODECS],
    datas=[
        (str(RESOURCES), "brats_viewer/resources"),
        *collect_data_files("highdicom"),
        *copy_metadata("brats-viewer", recursive=True),  # the report names the libraries' versions
    ],
    excludes=UNUSED_MODULES,
    hookspath=[SPECPATH],
    hooksconfig={"matplotlib": {"backends": ["Agg", "SVG"]}},
    # numba caches only what it can find the source of.
    module_collection_mode={"brats_viewer.features.radiomics.kernels": "py"},
)
binaries, datas = (
    [entry for entry in entries if not UNUSED_FILES.search(Path(entry[0]).as_posix())]
    for entries in (analysis.binaries, analysis.datas)
)
archive = PYZ(analysis.pure)

programs = [EXE(archive, analysis.scripts, exclude_binaries=True, name="brats-viewer", icon=None if sys.platform == "linux" else ICON)]
if sys.platform != "linux":
    programs.insert(0, EXE(archive, analysis.scripts, exclude_binaries=True, name="BraTS Viewer", icon=ICON, console=False))
folder = COLLECT(*programs, binaries, datas, name="brats-viewer")
if sys.platform == "darwin":
    BUNDLE(folder, name="BraTS Viewer.app", icon=ICON, version=__version__, info_plist={"LSBackgroundOnly": False})
