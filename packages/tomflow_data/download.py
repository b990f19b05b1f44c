"""Fetching a pinned file, from a mirror or from its publisher."""

import os
import shutil
from pathlib import Path

import pooch

from tomflow_core.errors import TomflowError
from tomflow_core.files import write_atomically
from tomflow_core.hashing import file_digest
from tomflow_data.sources import PinnedFile


def fetch(file: PinnedFile, folder: Path) -> Path:
    """Put the file under `folder`, at its path. `TOMFLOW_MIRROR` is searched before the network."""
    target = folder / file.path
    file = _as_recorded(file, target)
    if _is_pinned(file, target):
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    mirrored, partial = _in_mirror(file), target.with_name(f".{target.name}.part")
    if mirrored and mirrored.is_file():
        shutil.copyfile(mirrored, partial)
        origin, remedy = str(mirrored), f"Replace it with {file.url}"
    else:
        _download(file, partial, mirrored)
        origin, remedy = file.url, "Try again, in case the download broke, or put the pinned file in TOMFLOW_MIRROR"
    found = file_digest(partial)
    if not file.sha256:
        write_atomically(_record(target), found)
    elif found != file.sha256:
        partial.unlink()
        raise TomflowError(f"{origin} has the wrong checksum: its SHA-256 is {found}, not {file.sha256}. {remedy}.")
    return partial.replace(target)


def is_at_hand(file: PinnedFile, folder: Path) -> bool:
    """Whether `fetch` would need no network."""
    mirrored = _in_mirror(file)
    target = folder / file.path
    return _is_pinned(_as_recorded(file, target), target) or bool(mirrored and mirrored.is_file())


def _record(target: Path) -> Path:
    return target.with_name(f"{target.name}.sha256")


def _as_recorded(file: PinnedFile, target: Path) -> PinnedFile:
    known = file.sha256 or not _record(target).is_file()
    return file if known else file.model_copy(update={"sha256": _record(target).read_text().strip()})


def _is_pinned(file: PinnedFile, path: Path) -> bool:
    return path.is_file() and file_digest(path) == file.sha256


def _in_mirror(file: PinnedFile) -> Path | None:
    if not (mirror := os.environ.get("TOMFLOW_MIRROR")):
        return None
    folder = Path(mirror).expanduser()
    if not folder.is_dir():
        raise TomflowError(f"TOMFLOW_MIRROR is {mirror}, but {folder.absolute()} is not a folder. Correct or unset it.")
    return folder / file.source / file.path


def _download(file: PinnedFile, target: Path, mirrored: Path | None) -> None:
    try:
        pooch.HTTPDownloader(timeout=60)(file.url, str(target), None)
    except OSError as error:  # The errors of `requests` are OSErrors.
        target.unlink(missing_ok=True)
        place = mirrored or f"DIR/{file.source}/{file.path} and set TOMFLOW_MIRROR=DIR"
        raise TomflowError(
            f"Could not download {file.url} ({error}). Run with internet access, or save that file as {place}."
        ) from error
