"""The File menu's part of the action table."""

from functools import partial
from typing import TYPE_CHECKING

from brats_viewer.ui import dialogs
from brats_viewer.ui.menus.action import SEPARATOR, Action, Menu, always
from brats_viewer.ui.menus.export import export_menu
from brats_viewer.ui.view import Layout

if TYPE_CHECKING:
    from brats_viewer.ui.window import MainWindow


def file_menu(window: "MainWindow") -> Menu:
    workspace = window.desk.workspace

    yield Action("open", "Open patient…", partial(dialogs.choose_patient, window), ("Ctrl+O",), always)
    yield Action(
        "open_file", "Open a zip or file…", partial(dialogs.choose_patient_file, window), ("Ctrl+Shift+O",), always
    )
    yield Action("demo", "Open the demo", window.opener.open_demo, enabled=always)
    yield SEPARATOR
    yield Action("worklist", "Open a cohort as a worklist…", partial(dialogs.choose_cohort, window), enabled=always)
    yield Action("next_patient", "Next patient", window.worklist.go_to_next, ("Ctrl+N",), window.worklist.next_place)
    yield SEPARATOR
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
        "key_image",
        "Add this slice as a key image",
        window.reporting.bookmark,
        ("Ctrl+B",),
        lambda: workspace.case and not workspace.read_only and window.desk.view.now.layout is not Layout.VOLUME,
    )
    yield Action(
        "report",
        "Report: write and preview…",
        window.reporting.show_report,
        ("Ctrl+P",),
        lambda: not workspace.is_blank,
    )
    yield Action(
        "sign_off",
        "Sign off…",
        partial(dialogs.sign_off, window),
        ("Ctrl+Return",),
        lambda: workspace.can_edit and not workspace.is_blank,
    )
    yield from export_menu(window)
    yield SEPARATOR
    yield Action("close", "Close patient", window.close_patient, ("Ctrl+W",))
    yield Action("delete", "Delete this stored case…", partial(dialogs.delete_open_case, window))
    yield Action("quit", "Quit", window.close, ("Ctrl+Q",), always)
