"""The grouped list of features. Rows hold only names and are painted from the results, so an edit costs one repaint."""

from collections.abc import Iterable

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QWheelEvent
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTreeWidget, QTreeWidgetItem

from brats_viewer.case.results import Results
from brats_viewer.features.paper_sets import entry_of
from brats_viewer.text import results as results_text
from brats_viewer.ui import theme

_NAMES = Qt.ItemDataRole.UserRole
_MOST_UNFOLDED = 120
_ELIDE = Qt.TextElideMode.ElideRight
Align = Qt.AlignmentFlag


class FeatureTree(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self.results: Results | None = None
        self.setHeaderHidden(True)
        self.setIndentation(12)
        self.setExpandsOnDoubleClick(False)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_TwoLines(self))
        self.itemExpanded.connect(self._fill)
        self.itemClicked.connect(lambda item: item.setExpanded(not item.isExpanded()))

    def show_names(self, names: Iterable[str]) -> None:
        groups: dict[str, list[str]] = {}
        for name in names:
            groups.setdefault(entry_of(name).group.title, []).append(name)
        self.clear()
        unfold = sum(map(len, groups.values())) <= _MOST_UNFOLDED
        for title, members in groups.items():
            item = QTreeWidgetItem(self, [f"{title} ({len(members)})"])
            item.setData(0, _NAMES, " ".join(members))
            item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            item.setExpanded(unfold)

    def selected_names(self) -> list[str]:
        """A selected group stands for all of its features."""
        return list(dict.fromkeys(name for item in self.selectedItems() for name in item.data(0, _NAMES).split()))

    def value_text(self, name: str) -> str:
        return results_text.feature_text(self.results, name, with_unit=True) if self.results else "—"

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Until it is clicked, the wheel goes on scrolling the panel."""
        super().wheelEvent(event) if self.hasFocus() else event.ignore()

    def _fill(self, group: QTreeWidgetItem) -> None:
        for name in [] if group.childCount() else group.data(0, _NAMES).split():
            entry, item = entry_of(name), QTreeWidgetItem(group)
            item.setData(0, _NAMES, name)
            item.setData(0, Qt.ItemDataRole.AccessibleTextRole, entry.title)
            item.setToolTip(0, f"{entry.title}\n{entry.feature.meaning}\n{name}")


class _TwoLines(QStyledItemDelegate):
    """The title and the value, and the meaning under them."""

    def __init__(self, tree: FeatureTree) -> None:
        super().__init__(tree)
        self._tree = tree

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, self._tree.fontMetrics().height() * (1 + index.parent().isValid()) + 4)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        if not index.parent().isValid():
            return
        name, area = index.data(_NAMES), option.rect.adjusted(0, 2, -6, -2)
        feature, value = entry_of(name).feature, self._tree.value_text(name)
        enabled = option.state & QStyle.StateFlag.State_Enabled
        painter.save()
        painter.setPen(QColor(theme.TEXT if enabled else theme.FAINT))
        painter.drawText(area, Align.AlignRight | Align.AlignTop, value)
        room = area.width() - painter.fontMetrics().horizontalAdvance(f"  {value}")
        painter.drawText(area, Align.AlignTop, painter.fontMetrics().elidedText(feature.title, _ELIDE, room))
        small = painter.font()
        small.setPointSize(8)
        painter.setFont(small)
        painter.setPen(QColor(theme.QUIET if enabled else theme.FAINT))
        painter.drawText(
            area, Align.AlignBottom, painter.fontMetrics().elidedText(feature.meaning, _ELIDE, area.width())
        )
        painter.restore()
