"""Fetch and import models. One is installed whole or not at all."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.runtime.worker import Caller, call_here
from brats_viewer.segmentation import remote
from brats_viewer.segmentation.models import NAMES_OF_THE_DEFAULT
from brats_viewer.segmentation.models.cards import Card, Network, built_in_texts
from brats_viewer.segmentation.models.cascade_files import CHECKSUMS, PUBLISHED_AT, is_intact
from brats_viewer.segmentation.models.library import TRAINED_FILE, card_in, find_card, models_folder, place_for

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_TIMEOUT_SECONDS = 20
_LARGEST_FILE_MB = 500


def fetch_cascade(source: str = PUBLISHED_AT, progress: Progress = no_progress) -> Card:
    """Download the nine checkpoints from the folder at the address `source`."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    with _staged(Network.CASCADE) as folder:
        for number, (name, checksum) in enumerate(CHECKSUMS.items()):
            meter = _Meter(progress, number)
            downloader = pooch.HTTPDownloader(progressbar=meter, chunk_size=2**17, timeout=_TIMEOUT_SECONDS)
            try:
                pooch.retrieve(f"{source.rstrip('/')}/{name}", checksum, name, folder, downloader=downloader)
            except OSError as error:  # the base of requests' errors too
                raise InputError(
                    f"{name} could not be downloaded from {source} ({type(error).__name__}). "
                    "Without internet, copy the nine files here and import their folder."
                ) from error
            except ValueError as error:
                raise InputError(f"The download of {name} has the wrong checksum. Nothing was installed.") from error
    return find_card(Network.CASCADE)


class _Meter:
    """What pooch asks of a progress bar."""

    def __init__(self, progress: Progress, files_done: int) -> None:
        self.total = self._received = 0
        self._progress, self._files_done = progress, files_done

    def update(self, received: int) -> None:
        self._received += received
        share = min(self._received / self.total, 1) if self.total else 0
        self._progress("Downloading the cascade", (self._files_done + share) / len(CHECKSUMS))

    def reset(self) -> None:
        self._received = 0

    def close(self) -> None:
        """There is nothing to take down."""


def import_model(
    source: Path, name: str | None = None, progress: Progress = no_progress, call: Caller = call_here
) -> Card:
    """Copy in the cascade's files, MONAI's bundle or a trained model. `source` is the folder, or a file in it."""
    source = source.expanduser().resolve()
    file = _weights_file(source)
    if file.stat().st_size > _LARGEST_FILE_MB * 10**6:
        raise InputError(f"{file.name} is over {_LARGEST_FILE_MB} MB, far more than any model that can be imported.")
    progress("Checking the model", 0.1)
    if file.suffix == ".safetensors":
        name = _checked_name(name) if name is not None else _free_name(file)
        call(remote.check, card_in(file, name), progress=progress)
        with _staged(name) as copy:
            shutil.copyfile(file, copy)
        return find_card(name)
    network = Network.CASCADE if file.name.startswith("msnet_") else Network.MONAI
    if name is not None and name.lower() != network:
        raise InputError(f"This model is always called '{network}'. Only a model trained at a site takes a name.")
    with _staged(network) as copy:
        if network is Network.CASCADE:
            _copy_cascade(file.parent, copy)
        else:
            call(remote.convert_monai, file, copy, progress=progress)
    return find_card(network)


def _weights_file(source: Path) -> Path:
    if not source.exists():
        raise InputError(f"{source} does not exist.")
    if source.is_file():
        return source
    for pattern in (TRAINED_FILE, "msnet_*", "model17/msnet_*", "model.pt", "models/model.pt", "*/models/model.pt"):
        if found := next(source.glob(pattern), None):
            return found
    raise InputError(
        f"{source} holds no model: not the cascade's msnet files, a MONAI bundle's model.pt or a run's {TRAINED_FILE}."
    )


def _copy_cascade(folder: Path, copy: Path) -> None:
    if missing := [name for name in CHECKSUMS if not (folder / name).is_file()]:
        raise InputError(f"{folder} lacks {len(missing)} of the cascade's nine files: {', '.join(missing)}.")
    copy.mkdir()
    for name in CHECKSUMS:
        if not is_intact(shutil.copyfile(folder / name, copy / name)):
            raise InputError(f"{name} has the wrong checksum: it is damaged, or not the one from the folder model17.")


def _is_taken(name: str) -> bool:
    return name in (*NAMES_OF_THE_DEFAULT, *built_in_texts()) or place_for(name).exists()


def _checked_name(name: str) -> str:
    if not _NAME.fullmatch(name.lower()):
        raise InputError(f"'{name}' cannot be a model's name. Use up to 40 letters, digits, - and _.")
    if _is_taken(name.lower()):
        raise InputError(f"There is a model called '{name}' already. Choose another name.")
    return name.lower()


def _free_name(file: Path) -> str:
    words = re.findall(r"[a-z0-9]+", (file.parent.name if file.name == TRAINED_FILE else file.stem).lower())
    stem = "-".join(words)[:34] or "site"
    return next(name for number in count(1) if not _is_taken(name := stem if number == 1 else f"{stem}-{number}"))


@contextmanager
def _staged(name: str) -> Iterator[Path]:
    """A path to write the model to, which takes the model's place when all went well."""
    try:
        models_folder().mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".installing-", dir=models_folder()) as staging:
            yield Path(staging, "new")
            if place_for(name).is_dir():
                place_for(name).replace(Path(staging, "old"))
            Path(staging, "new").replace(place_for(name))
    except OSError as error:
        raise InputError(f"The model could not be installed in {models_folder()}: {error.strerror}.") from error
