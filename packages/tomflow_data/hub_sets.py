"""Data sets on the Hugging Face Hub."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError

from tomflow_core.errors import TomflowError
from tomflow_data.tabular import MAX_ROWS

MIRRORED = "datasets"
"""The folder of a mirror that holds data sets, laid out as the Hub's cache."""
MAX_BYTES = 10_000_000_000


def download(name: str, revision: str, cache: Path | None = None) -> Path:
    """The data set's folder, whose name is its commit. `TOMFLOW_MIRROR` is searched before the Hub."""
    asked: dict[str, Any] = {"repo_id": name, "repo_type": "dataset", "revision": revision}
    if not cache and (mirrored := _mirrored(name, revision)):
        return mirrored
    try:
        with suppress(OSError):  # Without a network, the download may still find it in the cache.
            if sum(file.file_size for file in snapshot_download(**asked, cache_dir=cache, dry_run=True)) > MAX_BYTES:
                raise TomflowError(
                    f"The data set {name} is over the limit of {MAX_BYTES // 10**9} GB. Save a part of it as a file."
                )
        return Path(snapshot_download(**asked, cache_dir=cache))
    except (HfHubHTTPError, HFValidationError, LocalEntryNotFoundError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise TomflowError(
            f"Could not download the data set {name} at {revision} ({reason}). Check its name; a file's path must "
            "start with ./ or /; a gated or private one needs `hf auth login` or HF_TOKEN."
        ) from None


def at_hand(name: str, revision: str) -> Path | None:
    """Its folder in the mirror or the Hub's cache. The network is not asked."""
    return _mirrored(name, revision) or _find(name, revision, None)


def _mirrored(name: str, revision: str) -> Path | None:
    mirror = os.environ.get("TOMFLOW_MIRROR")
    return _find(name, revision, Path(mirror).expanduser() / MIRRORED) if mirror else None


def _find(name: str, revision: str, cache: Path | None) -> Path | None:
    with suppress(LocalEntryNotFoundError, HFValidationError):
        return Path(
            snapshot_download(name, repo_type="dataset", revision=revision, cache_dir=cache, local_files_only=True)
        )
    return None


def records(folder: Path, name: str, config: str | None, split: str) -> Iterator[tuple[str, object]]:
    """Its first `MAX_ROWS` rows."""
    import datasets

    try:
        rows = datasets.load_dataset(str(folder), config, split=split, streaming=True)
        for number, record in enumerate(rows.take(MAX_ROWS), start=1):
            yield f"row {number}", record
    except (ValueError, TypeError, RuntimeError, OSError) as error:
        raise TomflowError(f"The data set {name} cannot be read: {str(error)[:400]}") from None
