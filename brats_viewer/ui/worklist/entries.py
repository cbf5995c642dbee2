"""Give the open patient its row of the worklist's clinical table."""

from dataclasses import asdict, replace

from brats_viewer.core.clinical import Clinical
from brats_viewer.ui.notices import Notice
from brats_viewer.ui.worklist.table import COLUMNS
from brats_viewer.ui.workspace import Workspace

_TOPIC = "clinical row"


def enter_row(workspace: Workspace, row: Clinical | None) -> None:
    """`row` replaces blanks and what the scans' files say. Against a reader's entry or a sign-off, it is offered."""
    case, notices = workspace.case, workspace.notices
    notices.remove(_TOPIC)
    if case is None or row is None:
        return
    wanted = asdict(case.clinical.amended(row))
    if workspace.can_enter and not case.was_signed:
        now, from_files, blank = asdict(case.clinical), asdict(case.study.clinical), asdict(Clinical())
        free = {name: value for name, value in wanted.items() if now[name] in (from_files[name], blank[name])}
        workspace.enter(clinical=replace(case.clinical, **free))

    def use() -> None:
        workspace.enter(clinical=case.clinical.amended(row))
        if workspace.can_enter:
            notices.remove(_TOPIC)

    differences = [
        f"{column.title} {column.text(value)}"
        for name, column in COLUMNS.items()
        if (value := wanted[name]) != getattr(case.clinical, name)
    ]
    if differences:
        text = f"The clinical table differs from this case's entries, which are kept. It has: {', '.join(differences)}."
        notices.show(_TOPIC, Notice(text, "caution", (("Use the table's", use),)))
