"""The File menu's part of the action table."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from brats_viewer.ui import open_dialogs
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.label_chooser import review_labels
from brats_viewer.ui.menus.action import SEPARATOR, Action, Menu, always
from brats_viewer.ui.opener import Opener
from brats_viewer.ui.report.reporting import Reporting
from brats_viewer.ui.view import Layout
from brats_viewer.ui.worklist.dock import Worklist
from brats_viewer.ui.workspace import Workspace


def opening_actions(parent: QWidget, workspace: Workspace, opener: Opener, worklist: Worklist) -> Menu:
    yield Action(
        "open", "Open patient…", partial(open_dialogs.choose_patient, parent, workspace, opener), ("Ctrl+O",), always
    )
    yield Action(
        "open_file",
        "Open a zip or file…",
        partial(open_dialogs.choose_patient_file, parent, opener),
        ("Ctrl+Shift+O",),
        always,
    )
    yield Action("demo", "Open the demo", opener.open_demo, enabled=always)
    yield Action("demo_visits", "Open the follow-up demo", opener.open_demo_visits, enabled=always)
    yield SEPARATOR
    yield Action(
        "worklist",
        "Open a cohort as a worklist…",
        partial(open_dialogs.choose_cohort, parent, worklist),
        enabled=always,
    )
    yield Action(
        "clinical_table",
        "Add a clinical table to the worklist…",
        worklist.choose_table,
        enabled=lambda: worklist.states,
    )
    yield Action("next_patient", "Next patient", worklist.go_to_next, ("Ctrl+N",), worklist.next_place)
    yield SEPARATOR
    yield Action("reassign", "Assign the sequences…", opener.reassign)
    yield Action(
        "align",
        "Align the sequences…",
        opener.realign,
        enabled=lambda: workspace.can_edit and workspace.case and len(workspace.case.study.scans) > 1,
    )
    yield Action(
        "label_map",
        "Use a label map…",
        partial(open_dialogs.choose_label_map, parent, workspace),
        ("Ctrl+L",),
        lambda: workspace.can_enter,
    )
    yield Action(
        "label_values",
        "Assign the label map’s values…",
        partial(review_labels, workspace),
        enabled=lambda: workspace.can_edit and workspace.case and workspace.case.mask.segmentation.path,
    )


def reporting_actions(desk: Desk, reporting: Reporting) -> Menu:
    workspace = desk.workspace
    yield SEPARATOR
    yield Action(
        "key_image",
        "Add this slice as a key image",
        reporting.bookmark,
        ("Ctrl+B",),
        lambda: workspace.can_enter and desk.view.now.layout is not Layout.VOLUME,
    )
    yield Action(
        "report",
        "Report: write and preview…",
        reporting.show_report,
        ("Ctrl+P",),
        lambda: not workspace.is_blank,
    )
    yield Action(
        "sign_off",
        "Sign off…",
        reporting.sign_off,
        ("Ctrl+Return",),
        lambda: workspace.can_sign and not workspace.is_blank,
    )
    yield Action(
        "unlock",
        "Unlock the signed case",
        workspace.unlock,
        enabled=lambda: workspace.is_locked and not workspace.read_only,
    )


def closing_actions(
    close_patient: Callable[[], object], delete_case: Callable[[], object], leave: Callable[[], object]
) -> Menu:
    yield SEPARATOR
    yield Action("close", "Close patient", close_patient, ("Ctrl+W",))
    yield Action("delete", "Delete this stored case…", delete_case)
    yield Action("quit", "Quit", leave, ("Ctrl+Q",), always)
