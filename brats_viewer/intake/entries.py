"""The files in a folder or a zip. A zip is read where it is: nothing is unpacked, so nothing can be written."""

import re
import zipfile
from itertools import islice
from pathlib import Path, PurePath

from brats_viewer.core.errors import InputError

MOST_FILES = 50_000
MOST_UNPACKED_GB = 20

_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_OTHER_ZIP_METHODS = {9: "Deflate64, as Windows does with large zips", 93: "Zstandard", 95: "XZ", 98: "PPMd"}
ARCHIVE = re.compile(r"\.(zip|7z|rar|tar|tgz|tar\.(gz|bz2|xz|zst)|iso)$", re.IGNORECASE)

Entry = Path | zipfile.Path


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def list_entries(place: Path, pattern: str = "**/*") -> dict[str, Entry]:
    """By their paths within `place`, sorted. Hidden files are left out, such as the twins that macOS makes."""
    try:
        entries = _zip_entries(place) if is_zip(place) else _folder_entries(place, pattern)
    except OSError as error:
        raise InputError(f"{place} cannot be read: {error.strerror}.") from error
    except zipfile.BadZipFile as error:
        raise InputError(f"{place.name} is truncated, damaged or not a zip file. Copy it again.") from error
    hidden = (".", "__MACOSX")
    return {name: entries[name] for name in sorted(entries) if not any(p.startswith(hidden) for p in name.split("/"))}


def zipped_entries(folder: Path, entries: dict[str, Entry]) -> dict[str, Entry]:
    """What the zips among a folder's `entries` hold, by paths such as `study.zip/series/1.dcm`."""
    found: dict[str, Entry] = {}
    for name, entry in entries.items():
        if isinstance(entry, Path) and is_zip(entry):
            found |= {f"{name}/{inner}": member for inner, member in list_entries(entry).items()}
            _check_count(folder, len(found))
    return found


def beside(entry: Entry, name: str) -> Entry:
    """Only the entry's own folder is looked in, wherever `name` points."""
    return entry.parent / PurePath(name).name  # type: ignore[operator]  # zipfile's stub mistypes parent


def file_on_disk(entry: Entry) -> Path:
    """The entry itself, or the zip that holds it."""
    return entry if isinstance(entry, Path) else Path(entry.root.filename or "")


def stamp(entry: Entry) -> tuple[int, int]:
    """Changes when the file is replaced."""
    if isinstance(entry, Path):
        return entry.stat().st_size, entry.stat().st_mtime_ns
    member = entry.root.getinfo(entry.at)
    return member.file_size, member.CRC


def _folder_entries(folder: Path, pattern: str) -> dict[str, Entry]:
    next(folder.iterdir(), None)  # glob would pass over a folder that may not be read
    paths = list(islice(folder.glob(pattern), MOST_FILES + 1))
    _check_count(folder, len(paths))
    return {path.relative_to(folder).as_posix(): path for path in paths if path.is_file()}


def _zip_entries(path: Path) -> dict[str, Entry]:
    root = zipfile.Path(path)
    members = [member for member in root.root.infolist() if not member.is_dir()]
    _check_count(path, len(members))
    if sum(member.file_size for member in members) > MOST_UNPACKED_GB * 1e9:
        raise InputError(f"{path.name} unpacks to more than {MOST_UNPACKED_GB} GB. Zip one patient's scans only.")
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{path.name} needs a password. Unpack it first, and open the folder.")
    if method := next((member.compress_type for member in members if member.compress_type not in _ZIP_METHODS), None):
        raise InputError(
            f"{path.name} is compressed with {_OTHER_ZIP_METHODS.get(method, f'method {method}')}, which cannot be "
            "read in place. Unpack it first, and open the folder."
        )
    return {member.filename.removeprefix("./"): zipfile.Path(root.root, member.filename) for member in members}


def _check_count(place: Path, count: int) -> None:
    if count > MOST_FILES:
        raise InputError(f"{place} holds more than {MOST_FILES:,} files. Choose one patient's scans.")
