"""The parts of the action table that choose the series and how it is cut."""

from functools import partial

from PySide6.QtWidgets import QWidget

from brats_viewer.features.atlas.pose import upright_turn
from brats_viewer.render.sections import as_tuples
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.menus.action import SEPARATOR, Action, Menu
from brats_viewer.ui.series.chooser import choose_series
from brats_viewer.ui.series.values import show_values

_SLABS_MM = (5, 11, 21)
_FUSION_OPACITIES = (0.3, 0.5, 0.8)


def series_actions(window: QWidget, desk: Desk) -> Menu:
    view, shelf = desk.view, desk.shelf

    def slab(thickness_mm: int) -> Action:
        title = f"{thickness_mm} mm" if thickness_mm else "Off"
        choose = partial(view.set, slab_mm=thickness_mm, draft=None, lines_draft=None)
        return Action(
            f"slab_{thickness_mm}",
            title,
            choose,
            checked=lambda: view.now.slab_mm == thickness_mm,
            submenu="Slab (MIP)",
        )

    def fusion(opacity: float) -> Action:
        return Action(
            f"fusion_{opacity:.0%}",
            f"{opacity:.0%} colour",
            partial(view.set, fusion_opacity=opacity),
            enabled=lambda: view.now.fused,
            checked=lambda: view.now.fusion_opacity == opacity,
            submenu="Fusion",
        )

    def straighten() -> None:
        shelf.run("Straightening the head", lambda study, _: as_tuples(upright_turn(study)), desk.navigator.turn_to)

    choose_other = partial(choose_series, window, desk, view.show_in_active_pane)
    yield SEPARATOR
    yield Action("as_acquired", "As acquired", shelf.toggle_as_acquired, ("Q",), checked=lambda: view.now.as_acquired)
    yield Action("other_series", "Other series (ADC, DWI, perfusion…)", choose_other)
    yield Action("unfuse", "Off", partial(view.set, fused=None), enabled=lambda: view.now.fused, submenu="Fusion")
    yield from map(fusion, _FUSION_OPACITIES)
    yield from map(slab, (0, *_SLABS_MM))
    yield Action(
        "slab_minimum",
        "Minimum instead (MinIP)",
        partial(view.toggle, "slab_minimum"),
        checked=lambda: view.now.slab_minimum,
        submenu="Slab (MIP)",
    )
    yield Action("straighten", "Straighten the head", straighten, ("Shift+H",))
    yield _tool(desk, "turn", "Shift+P")
    yield Action(
        "plain_slices", "Back to the plain slices", desk.navigator.show_plain, ("Home",), lambda: not view.now.is_plain
    )


def value_actions(window: QWidget, desk: Desk) -> Menu:
    yield SEPARATOR
    yield _tool(desk, "roi", "Shift+O")
    yield Action("series_values", "Values of the other series…", partial(show_values, window, desk))


def _tool(desk: Desk, name: str, key: str) -> Action:
    take = partial(desk.take_tool, name)
    return Action(name, desk.modes[name].title, take, (key,), checked=lambda: desk.view.now.tool == name)
