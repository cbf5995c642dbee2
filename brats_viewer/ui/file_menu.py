"""The File menu's part of the action table."""

from functools import partial
from typing import TYPE_CHECKING

from brats_viewer.ui import dialogs
from brats_viewer.ui.action import SEPARATOR, Action, Menu, always

if TYPE_CHECKING:
    from brats_viewer.ui.window import MainWindow


def file_menu(window: "MainWindow") -> Menu:
    workspace = window.desk.workspace

    def is_outlined() -> bool:
        return workspace.case is not None and (workspace.activity.running or not workspace.is_blank)

    yield Action("open", "Open patient…", partial(dialogs.choose_patient, window), ("Ctrl+O",), always)
    yield Action(
        "open_file", "Open a zip or file…", partial(dialogs.choose_patient_file, window), ("Ctrl+Shift+O",), always
    )
    yield Action("demo", "Open the demo", window.opener.open_demo, enabled=always)
    yield Action("reassign", "Assign the sequences…", window.opener.reassign)
    yield Action(
        "label_map",
        "Use a label map…",
        partial(dialogs.choose_label_map, window),
        ("Ctrl+L",),
        lambda: workspace.case and not workspace.read_only,
    )
    yield SEPARATOR
    yield Action(
        "sign_off",
        "Sign off…",
        partial(dialogs.sign_off, window),
        ("Ctrl+Return",),
        lambda: workspace.can_edit and not workspace.is_blank,
    )
    yield Action(
        "export_report", "Export PDF report…", partial(dialogs.export_report, window), ("Ctrl+E",), is_outlined
    )
    yield Action("export_mask", "Export mask as NIfTI…", partial(dialogs.export_mask, window), ("Ctrl+M",), is_outlined)
    yield SEPARATOR
    yield Action("close", "Close patient", window.close_patient, ("Ctrl+W",))
    yield Action("delete", "Delete this stored case…", partial(dialogs.delete_open_case, window))
    yield Action("quit", "Quit", window.close, ("Ctrl+Q",), always)
