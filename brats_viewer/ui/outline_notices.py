"""What is too grave for the panel alone: that the model may have failed, and the question about surgery."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from brats_viewer.case.state import Case
from brats_viewer.text.outline import doubts_sentence
from brats_viewer.ui.notices import Notice, Notices
from brats_viewer.ui.recompute import Recomputer


def show_doubts(notices: Notices, case: Case) -> None:
    """For when `case` has got another outline."""
    if sentence := doubts_sentence(case.mask.segmentation):
        notices.show("doubts", Notice(sentence, "caution"))
    else:
        notices.remove("doubts")


def ask_about_surgery(notices: Notices, case: Case | None, results: Recomputer, enter: Callable[..., None]) -> None:
    """For when the `results` of `case` have changed. `enter` sets the case's entries."""
    question = results.latest.surgery_question if results.latest else None
    if case is None or question is None or case.clinical.postoperative is not None:
        notices.remove("surgery")
        return

    def answer(postoperative: bool) -> None:
        enter(clinical=replace(case.clinical, postoperative=postoperative))

    offers = (("Yes", partial(answer, True)), ("No", partial(answer, False)))
    shown = notices.shown.get("surgery")
    if shown is None or shown.text != question:
        notices.show("surgery", Notice(question, "caution", offers, dismissible=False))
