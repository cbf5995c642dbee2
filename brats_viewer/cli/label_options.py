"""The option that says what a label map's values mean."""

import argparse

from brats_viewer.core.label_schemes import SCHEMES


def add_labels_option(parser: argparse._ActionsContainer, whose: str, flag: str = "--labels") -> None:
    """To a parser or one of its groups. `whose` completes "what the values of ... mean"."""
    parser.add_argument(
        flag,
        metavar="LABELS",
        type=_checked,
        help=f"what the values of {whose} mean: a scheme ({', '.join(SCHEMES)}), "
        "or each value as in 1=oedema,2=enhancing,3=necrosis,4=cavity,others=ignore",
    )


def _checked(text: str) -> str:
    """A mistake shows at once, rather than after the scans have been read or once for every patient."""
    from brats_viewer.intake.label_maps.meanings import parse_labels

    parse_labels(text)
    return text
