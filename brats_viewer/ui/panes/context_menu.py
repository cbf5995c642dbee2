"""The menu under the right button: the pane's series, and the View and Measure actions that bear on a slice."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from brats_viewer.ui.menus.bar import Menus
from brats_viewer.ui.panes.slice_pane import SlicePane
from brats_viewer.ui.series.chooser import choose_series


def show_context_menu(menus: Menus, pane: SlicePane, position: QPoint) -> None:
    menu, desk = QMenu(pane), pane.desk
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def add_choice(parent: QMenu, title: str, is_chosen: bool, choose: Callable[[], object]) -> None:
        action = parent.addAction(title.replace("&", "&&"), choose)
        action.setCheckable(True)
        action.setChecked(is_chosen)

    for title in desk.workspace.channels:
        add_choice(menu, title, title == pane.channel, partial(pane.show_channel, title))
    menu.addAction("Other series…", partial(choose_series, pane.window(), desk, pane.show_channel))
    fusion = menu.addMenu("Fuse in colour")
    for title in desk.workspace.channels:
        add_choice(fusion, title, title == desk.view.now.fused, partial(desk.view.set, fused=title))
    fusion.addSeparator()
    fusion.addActions(menus.menus["Fusion"].actions())
    menu.addSeparator()
    menu.addAction(menus.actions["as_acquired"])
    menu.addMenu("Slab (MIP)").addActions(menus.menus["Slab (MIP)"].actions())
    for names in (
        ("straighten", "turn", "plain_slices"),
        ("ruler", "roi", "series_values"),
        ("automatic_window", "fit"),
    ):
        menu.addActions([menus.actions[name] for name in names])
        menu.addSeparator()
    menu.popup(pane.mapToGlobal(position))
