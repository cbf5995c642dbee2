"""Start the window."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication
from threadpoolctl import threadpool_limits

from brats_viewer.intake.identify.assign import NO_CHOICE, Choice
from brats_viewer.runtime.memory import share_one_heap
from brats_viewer.segmentation.options import SegmentationOptions
from brats_viewer.ui.theme import apply_theme, icon
from brats_viewer.ui.window import MainWindow


def run(
    options: SegmentationOptions,
    patient: Path | None = None,
    choice: Choice = NO_CHOICE,
    *,
    demo: bool = False,
    follow_up: bool = False,
) -> int:
    """With `demo` it opens the synthetic patient, who has four visits if `follow_up` is set too."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would swallow Ctrl+C; every edit is already on disk
    tune_interpreter()
    application = QApplication(["brats-viewer"])
    application.setApplicationName("BraTS Viewer")
    application.setWindowIcon(icon("application"))
    apply_theme(application)
    window = MainWindow(options)
    if patient:
        window.opener.open(patient, choice)
    elif demo and follow_up:
        window.opener.open_demo_visits()
    elif demo:
        window.opener.open_demo()
    window.show()
    return application.exec()


def tune_interpreter() -> None:
    """For a process that must answer at once, all day."""
    gc.freeze()  # a full collection over the libraries' objects is a visible stall
    gc.set_threshold(700, 10, 200)  # and so is one over a DICOM study's headers, which outlive the young collections
    sys.setswitchinterval(0.0005)  # one repaint waits for a busy job many times over
    threadpool_limits(1, "blas")  # on a busy computer, a slice's small matrix products would wait for a second core
    share_one_heap()
