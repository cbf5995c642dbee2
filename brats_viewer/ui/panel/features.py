"""Every feature: searchable, with the papers' sets as filters."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QHBoxLayout, QLineEdit

from brats_viewer.case.results import Results
from brats_viewer.features.catalogue import INTENSITY_SCALE
from brats_viewer.features.paper_sets import FEATURE_SETS, entry_of, search
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.panel.feature_tree import FeatureTree
from brats_viewer.ui.panel.widgets import ChoiceBox, PanelSection, action_button
from brats_viewer.ui.theme import label

_LIST_LINES = 22


class FeaturesSection(PanelSection):
    """`names` are those that the search and the filter let through."""

    def __init__(self, desk: Desk, actions: dict[str, QAction]) -> None:
        super().__init__("Features")
        self._notices = desk.workspace.notices
        self.names: list[str] = []
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True, maxLength=200)
        self.sets, self.tree, self.count = ChoiceBox(), FeatureTree(), label(role="quiet")
        self.sets.addItems(list(FEATURE_SETS))
        self.tree.setFixedHeight(_LIST_LINES * self.fontMetrics().height())
        self.tree.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        filters, buttons = QHBoxLayout(), QHBoxLayout()
        filters.addWidget(self.search, 3)
        filters.addWidget(self.sets, 2)
        buttons.addWidget(self.count, 1)
        buttons.addWidget(action_button("Copy", actions["copy_features"]))
        buttons.addWidget(action_button("Export CSV…", actions["export_listed"]))
        self.column.addLayout(filters)
        self.column.addWidget(self.tree)
        self.column.addLayout(buttons)
        self.column.addWidget(label(f"{INTENSITY_SCALE} LoG is the image after an edge filter.", "small", wrap=True))
        self.search.textChanged.connect(self._filter)
        self.sets.currentIndexChanged.connect(self._filter)
        self._filter()

    def show_results(self, results: Results | None) -> None:
        self.tree.results = results
        self.tree.viewport().update()

    def copy(self) -> None:
        """The selected rows, or else all that are listed, as a table for a spreadsheet."""
        if (results := self.tree.results) is None:
            return
        names, rows = self.tree.selected_names() or self.names, ["name\tvalue\tunit\tdescription"]
        for name in names:
            entry, value = entry_of(name), results.value_of(name)
            rows.append(
                f"{name}\t{self.tree.value_text(name) if value is None else value}\t{entry.feature.unit}\t{entry.title}"
            )
        QGuiApplication.clipboard().setText("\n".join(rows) + "\n")
        self._notices.told.emit(f"Copied {_counted(names)}.")

    def _filter(self) -> None:
        self.names = search(FEATURE_SETS[self.sets.currentText()], self.search.text())
        self.tree.show_names(self.names)
        self.count.setText(_counted(self.names))


def _counted(names: list[str]) -> str:
    return "1 feature" if len(names) == 1 else f"{len(names) or 'No'} features"
