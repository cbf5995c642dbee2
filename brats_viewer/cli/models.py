"""`brats-viewer models`: the segmentation models on this computer."""

import argparse
import textwrap
from pathlib import Path

from brats_viewer.cli.parsers import command_parser
from brats_viewer.cli.progress_bar import progress_bar
from brats_viewer.core.errors import InputError
from brats_viewer.segmentation.models import library
from brats_viewer.segmentation.models.cards import Card, Network
from brats_viewer.segmentation.models.cascade_files import PUBLISHED_AT


def main(words: list[str]) -> int:
    parser = command_parser("models", "List, fetch and import segmentation models. Choose one with --model NAME.")
    parser.set_defaults(run=_list, name=None)
    commands = parser.add_subparsers(metavar="COMMAND")

    listing = commands.add_parser("list", help="all models, or the card of one")
    listing.add_argument("name", metavar="NAME", nargs="?", help="show its training data, licence, scores and misses")

    fetching = commands.add_parser("fetch", help="download the cascade's published weights")
    fetching.add_argument("name", metavar="NAME", type=str.lower, help="cascade")
    fetching.add_argument("--url", default=PUBLISHED_AT, help="a mirror of the folder that holds its nine files")
    fetching.set_defaults(run=_fetch)

    importing = commands.add_parser("import", help="install a model from this computer")
    importing.add_argument(
        "source",
        metavar="PATH",
        type=Path,
        help="the folder of the cascade's files; MONAI's bundle, as folder, zip or model.pt; or a training run's "
        "folder or .safetensors file",
    )
    importing.add_argument("--name", help="for a trained model; by default that of its folder")
    importing.set_defaults(run=_import)

    removing = commands.add_parser("remove", help="delete a fetched or imported model")
    removing.add_argument("name", metavar="NAME")
    removing.set_defaults(run=_remove)

    arguments = parser.parse_args(words)
    arguments.run(arguments)
    return 0


def card_lines(card: Card) -> list[str]:
    facts = card.facts() | ({} if card.is_installed else {"Not installed": card.how_to_get})
    lines = [card.title]
    for heading, text in facts.items():
        lines += textwrap.wrap(text, 100, initial_indent=f"  {heading:15}", subsequent_indent=" " * 17)
    if card.dice:
        lines += ["", f"  {'Dice':24} whole  core   enhancing"]
        lines += [f"  {patient:24} {'  '.join(f'{d:.3f}' for d in dice)}" for patient, dice in card.dice.items()]
    return lines


def _list(arguments: argparse.Namespace) -> None:
    if arguments.name:
        print(*card_lines(library.find_card(arguments.name)), sep="\n")
        return
    cards = library.all_cards()
    width = max(map(len, cards))
    print(f"{'name':{width}}  {'state':13}  {'Dice whole / core / enh.':24}  {'time':>6}  model")
    for name, card in cards.items():
        state, seconds = "installed" if card.is_installed else "not installed", card.seconds and f"{card.seconds:.1f} s"
        print(f"{name:{width}}  {state:13}  {card.dice_text:24}  {seconds or '-':>6}  {card.title}")
    print("\nThe scores are not all of the same patients. 'brats-viewer models list NAME' shows a model's card.")


def _fetch(arguments: argparse.Namespace) -> None:
    from brats_viewer.segmentation.models.installing import fetch_cascade

    card = library.find_card(arguments.name)
    if card.is_installed:
        print(f"{card.name} is installed already.")
    elif card.network is not Network.CASCADE:
        raise InputError(f"Only the cascade can be fetched. {card.how_to_get}")
    else:
        with progress_bar() as progress:
            card = fetch_cascade(arguments.url, progress)
        _tell_installed(card)


def _import(arguments: argparse.Namespace) -> None:
    from brats_viewer.segmentation.models.installing import import_model

    _tell_installed(import_model(arguments.source, arguments.name))


def _remove(arguments: argparse.Namespace) -> None:
    library.remove_model(arguments.name)
    print(f"Removed {arguments.name}.")


def _tell_installed(card: Card) -> None:
    print(f"Installed. Use it with --model {card.name}, or choose it in the window's Model menu.")
