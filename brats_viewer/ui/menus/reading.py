"""The parts of the action table that edit the mask and change the view."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from brats_viewer.core.labels import LABELS, Compartment
from brats_viewer.editing import tidy
from brats_viewer.editing.interpolate import interpolate
from brats_viewer.editing.patch import Patch
from brats_viewer.render.channels import CHANNEL_TITLES
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.menus.action import SEPARATOR, Action, Menu
from brats_viewer.ui.tools.base import start_edit
from brats_viewer.ui.tools.modes import MODES, button_of
from brats_viewer.ui.view import BRUSH_LIMITS_MM, OPACITY_LIMITS, Layout

_LABEL_KEYS = {Compartment.ENHANCING: "E", Compartment.NECROSIS: "N", Compartment.OEDEMA: "O", Compartment.CAVITY: "V"}


def edit_menu(desk: Desk) -> Menu:
    workspace, view = desk.workspace, desk.view

    def can_edit() -> bool:
        return workspace.can_edit

    def operation(name: str, title: str, tool: Callable[[np.ndarray, int], Patch], *keys: str) -> Action:
        def run() -> None:
            label = int(view.now.label)
            start_edit(workspace, view, title, lambda snapshot: tool(snapshot.labels, label))

        return Action(name, title, run, keys, can_edit)

    def run_interpolation() -> None:
        label, plane, original = 0 if view.now.tool == "eraser" else view.now.label, view.now.plane, workspace.original
        strokes = workspace.case.mask.drawn_on_slices(plane) if workspace.case else []
        start_edit(workspace, view, "Interpolate", lambda now: interpolate(now.labels, original, label, plane, strokes))

    def on_one_lesion(verb: str, tool: Callable[[np.ndarray, int], Patch], key: str) -> Action:
        def run() -> None:
            label, voxel = int(view.now.label), view.now.crosshair
            start_edit(workspace, view, verb, lambda now: tidy.on_one_lesion(tool, now.labels, label, voxel))

        name, title = f"{verb.lower()}_lesion", f"{verb} the active label in this lesion"
        return Action(name, title, run, (key,), can_edit, submenu="Only the lesion at the crosshair")

    yield Action(
        "undo",
        "Undo",
        workspace.undo,
        ("Ctrl+Z",),
        lambda: can_edit() and workspace.case and workspace.case.mask.can_undo,
    )
    yield Action(
        "redo",
        "Redo",
        workspace.redo,
        ("Ctrl+Shift+Z", "Ctrl+Y"),
        lambda: can_edit() and workspace.case and workspace.case.mask.can_redo,
    )
    yield SEPARATOR
    yield Action("interpolate", "Interpolate between drawn slices", run_interpolation, ("I",), can_edit)
    yield operation(
        "islands", f"Remove islands under {tidy.ISLAND_MM3 / 1000} mL", lambda labels, _: tidy.remove_islands(labels)
    )
    yield operation("holes", "Fill holes", lambda labels, _: tidy.fill_holes(labels))
    yield operation("smooth", "Smooth the active label", tidy.smooth, "M")
    yield operation("grow", "Grow the active label by 1 mm", tidy.grow, "G")
    yield operation("shrink", "Shrink the active label by 1 mm", tidy.shrink, "Shift+G")
    yield on_one_lesion("Smooth", tidy.smooth, "Shift+M")
    yield on_one_lesion("Grow", tidy.grow, "Ctrl+G")
    yield on_one_lesion("Shrink", tidy.shrink, "Ctrl+Shift+G")
    yield SEPARATOR
    yield Action(
        "cancel", "Cancel the running job", workspace.activity.cancel, ("Ctrl+.",), lambda: workspace.activity.running
    )


def tools_menu(desk: Desk) -> Menu:
    view = desk.view

    def resize(direction: int) -> None:
        size = view.now.brush_mm + direction * max(view.now.brush_mm // 6, 1)
        view.set(brush_mm=int(np.clip(size, *BRUSH_LIMITS_MM)))

    def paint_over(label: int) -> Action:
        return Action(
            f"over_{label}",
            Compartment(label).title if label else "Unlabelled tissue",
            lambda: view.set(paint_over=view.now.paint_over ^ {label}),
            checked=lambda: label in view.now.paint_over,
            submenu="Paint over",
        )

    def finish() -> None:
        desk.tool.finish()
        desk.schedule_redraw()

    def is_in_hand(name: str) -> bool:
        return button_of(view.now.tool) == name

    second_keys = {"navigate": ("Esc",), "window": ("W",)}
    for key, (name, tool) in zip("1234567890R", desk.tools.items(), strict=True):
        keys = (key, *second_keys.get(name, ()))
        yield Action(name, tool.title, partial(desk.take_tool, name), keys, checked=partial(is_in_hand, name))
    for name, mode in MODES.items():
        take = partial(desk.take_tool, name)
        yield Action(name, mode.menu_title, take, (mode.key,), checked=_holds(desk, "tool", name))
    yield Action(
        "finish",
        "Close the polygon, accept the dashed line, or clear the scribbles",
        finish,
        ("Return", "Enter"),
        lambda: view.now.draft or view.now.lines_draft or view.now.tool == "scribbles",
    )
    yield SEPARATOR
    for compartment in Compartment:
        title = f"Label: {compartment.title.lower()}"
        yield _choice(desk, f"label_{compartment.code}", title, "label", compartment, _LABEL_KEYS[compartment])
    yield SEPARATOR
    yield Action("larger", "Larger brush", partial(resize, 1), ("+", "="))
    yield Action("smaller", "Smaller brush", partial(resize, -1), ("-",))
    yield _switch(desk, "in_3d", "Brush and fill in 3D", "B")
    yield from map(paint_over, LABELS)


def view_menu(desk: Desk) -> Menu:
    view, navigator = desk.view, desk.navigator

    def channel(title: str) -> Action:
        choice = _choice(desk, f"channel_{title}", title, "channel", title)
        return replace(choice, enabled=lambda: title in desk.workspace.channels, submenu="Sequence")

    yield _choice(desk, "grid", "Three planes and 3D", "layout", Layout.GRID, "F2")
    yield _choice(desk, "single", "One plane large", "layout", Layout.SINGLE, "F3")
    yield _choice(desk, "sequences", "Four sequences", "layout", Layout.SEQUENCES, "F4")
    yield Action("plane", "Next plane", navigator.next_plane, ("P",))
    yield SEPARATOR
    yield from map(channel, CHANNEL_TITLES)
    yield Action("next_channel", "Next sequence", partial(navigator.next_channel, 1), ("]",))
    yield Action("previous_channel", "Previous sequence", partial(navigator.next_channel, -1), ("[",))
    yield Action("automatic_window", "Automatic window and level", lambda: view.set(windows={}), ("Shift+W",))
    yield SEPARATOR
    yield Action("next_slice", "Next slice", partial(navigator.step, 1), ("Up", "Right", "PgUp"))
    yield Action("previous_slice", "Previous slice", partial(navigator.step, -1), ("Down", "Left", "PgDown"))
    yield Action("tumour", "Go to tumour", navigator.go_to_tumour, ("T",))
    yield Action("next_lesion", "Next lesion", navigator.next_lesion, ("Shift+T",))
    yield Action("fit", "Fit to the pane", navigator.fit, ("F",))
    yield _switch(desk, "check_preparation", "Check the alignment and the brain mask", "K")
    yield _switch(desk, "show_crosshair", "Crosshair", "X")


def overlay_menu(desk: Desk) -> Menu:
    view = desk.view

    def fade(change: float) -> None:
        view.set(opacity=round(float(np.clip(view.now.opacity + change, *OPACITY_LIMITS)), 1))

    def has_uncertainty() -> bool:
        return desk.workspace.uncertainty is not None

    yield _switch(desk, "show_overlay", "Show the overlay", "S")
    yield _switch(desk, "outline_only", "Outlines only", "L")
    yield _switch(desk, "show_diameters", "Show the RANO diameters", "Shift+R")
    yield Action("more_opaque", "More opaque", partial(fade, 0.1), ("D",))
    yield Action("less_opaque", "Less opaque", partial(fade, -0.1), ("A",))
    yield SEPARATOR
    yield _switch(desk, "show_changes", "Show the corrections", "C")
    yield replace(_switch(desk, "show_uncertainty", "Show where the model is unsure", "U"), enabled=has_uncertainty)
    step = desk.navigator.next_uncertain_place
    yield Action("next_doubt", "Next doubtful place", partial(step, 1), ("J",), has_uncertainty)
    yield Action("previous_doubt", "Previous doubtful place", partial(step, -1), ("Shift+J",), has_uncertainty)


def _holds(desk: Desk, field: str, value: object) -> Callable[[], bool]:
    return lambda: getattr(desk.view.now, field) == value


def _choice(desk: Desk, name: str, title: str, field: str, value: object, *keys: str) -> Action:
    return Action(name, title, partial(desk.view.set, **{field: value}), keys, checked=_holds(desk, field, value))


def _switch(desk: Desk, field: str, title: str, *keys: str) -> Action:
    return Action(field, title, partial(desk.view.toggle, field), keys, checked=_holds(desk, field, True))
