"""The strip above the images: a button for each visit, and the switches of the comparison."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenu, QScrollArea, QToolButton, QWidget

from brats_viewer.response.comparison import ComparedVisit
from brats_viewer.ui.panel.widgets import ChoiceBox
from brats_viewer.ui.theme import label, styled
from brats_viewer.ui.visits.follow_up import FollowUp
from brats_viewer.ui.visits.prior import Prior

_SWITCHES = {"side_by_side": "Side by side", "flicker": "Flicker", "prior_outline": "Outline", "change_map": "Change"}


class Timeline(QFrame):
    """`open_visit` and `unlink` take a visit's key."""

    def __init__(
        self, follow_up: FollowUp, prior: Prior, open_visit: Callable[[str], None], unlink: Callable[[str], None]
    ) -> None:
        super().__init__()
        self.buttons: dict[str, QToolButton] = {}
        self.priors = ChoiceBox()
        self._follow_up, self._prior, self._open_visit, self._unlink = follow_up, prior, open_visit, unlink
        self._shown: object = None
        self.priors.setMinimumContentsLength(8)
        self.priors.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.priors.activated.connect(lambda: prior.choose(self.priors.currentData()))
        strip, self._scroller = QWidget(), QScrollArea(widgetResizable=True)
        self._visits = QHBoxLayout(strip)
        self._visits.setContentsMargins(0, 0, 0, 0)
        self._visits.setSpacing(3)
        self._visits.addStretch()
        self._scroller.setWidget(strip)
        self._scroller.setFrameShape(QFrame.Shape.NoFrame)
        self._scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroller.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroller.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 14)
        styled(self._scroller.horizontalScrollBar(), "slim").rangeChanged.connect(self._reveal_open_visit_soon)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(4, 2, 4, 2)
        self._row.setSpacing(3)
        self._row.addWidget(self._scroller, 1)
        self._row.addWidget(label("Against", "quiet"))
        self._row.addWidget(self.priors)
        self.hide()

    def add_switches(self, actions: dict[str, QAction]) -> None:
        for name, text in _SWITCHES.items():
            button = QToolButton()
            actions[name].setIconText(text)
            button.setDefaultAction(actions[name])
            self._row.addWidget(button)

    def refresh(self) -> None:
        follow_up, prior = self._follow_up, self._prior.visit
        shown = (follow_up.patient, follow_up.key, prior, follow_up.is_current and follow_up.comparisons)
        if shown == self._shown:
            return
        self._shown = shown
        self.setVisible(prior is not None)
        visits = follow_up.patient.visits if follow_up.patient and prior else ()
        if list(self.buttons) != [visit.key for visit in visits]:
            self._rebuild([visit.key for visit in visits])
        comparison = follow_up.comparison if follow_up.is_current else None
        for visit in visits:
            button = self.buttons[visit.key]
            button.setText(f"{visit.date}\n{_class_of(comparison.at(visit.key)) if comparison else '…'}")
            button.setChecked(visit.key == follow_up.key)
            button.style().polish(styled(button, "prior visit" if visit == prior else "visit"))
        self.priors.clear()
        for visit in follow_up.others:
            self.priors.addItem(str(visit.date), visit.key)
        if prior:
            self.priors.setCurrentIndex(self.priors.findData(prior.key))
            self._reveal_open_visit_soon()

    def _reveal_open_visit_soon(self) -> None:
        """Once the buttons have their places."""
        QTimer.singleShot(0, self, self._reveal_open_visit)

    def _reveal_open_visit(self) -> None:
        if button := self.buttons.get(self._follow_up.key):
            self._scroller.ensureWidgetVisible(button, 100, 0)

    def _rebuild(self, keys: list[str]) -> None:
        for button in self.buttons.values():
            button.hide()
            button.deleteLater()
        self.buttons = {key: QToolButton() for key in keys}
        for place, (key, button) in enumerate(self.buttons.items()):
            button.setCheckable(True)
            button.setToolTip("Click to open this visit. Right-click to compare with it, or to unlink it.")
            button.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            button.customContextMenuRequested.connect(partial(self._offer_menu, key))
            button.clicked.connect(partial(self._open, key))
            self._visits.insertWidget(place, button)
            button.show()

    def _open(self, key: str) -> None:
        self.buttons[key].setChecked(key == self._follow_up.key)  # it is the open one only once it has been read
        self._open_visit(key)

    def _offer_menu(self, key: str, at: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if key != self._follow_up.key:
            menu.addAction("Compare with this visit", partial(self._prior.choose, key))
        menu.addAction("Unlink this visit…", partial(self._unlink, key))
        menu.popup(self.buttons[key].mapToGlobal(at))


def _class_of(compared: ComparedVisit) -> str:
    decided = compared.signed or compared.response
    if decided is None:
        return ("Post-op" if compared.resection else "Baseline") if compared.baseline else "–"
    if decided.category is None:
        return "No class, signed" if compared.signed else "Not judged"
    return f"{'Prelim. ' * decided.preliminary}{decided.category} {'signed' if compared.signed else 'proposed'}"
