"""Getting an adapter's files from the Hugging Face Hub."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import constants, list_repo_files, snapshot_download
from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError, OfflineModeIsEnabled
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from tomflow_core.errors import TomflowError
from tomflow_models import hub
from tomflow_models.adapter_folders import CONFIG, EXPORTED, WEIGHTS, WORDING, adapter_files, require_adapter


def download(source: str, revision: str, cache: Path | None = None) -> Path:
    """The adapter's folder, whose name is its commit. `TOMFLOW_MIRROR` is searched before the Hub."""
    if not cache and (mirrored := _find(source, revision, hub.mirror())):
        return mirrored
    with hub.explaining(source, revision, "adapter", "adapter_revision"):
        folder = _snapshot(source, revision, cache_dir=cache)
    try:
        adapter_files(folder, source)
    except TomflowError:
        # What the repository has instead was not fetched, and makes for better advice.
        with suppress(OfflineModeIsEnabled, httpx.HTTPError):
            require_adapter(set(list_repo_files(source, revision=folder.name)), source)
        raise
    return folder


def locate(source: str, revision: str) -> Path:
    """As `download`, but without the network if the files are here."""
    found = _find(source, revision, hub.mirror()) or _find(source, revision, Path(constants.HF_HUB_CACHE))
    return found or download(source, revision)


def _snapshot(source: str, revision: str, **options: Any) -> Path:
    """The weights in the older format are fetched only if there are no others."""
    for weights in WEIGHTS:
        patterns = [CONFIG, EXPORTED, weights, *WORDING]
        folder = Path(snapshot_download(source, revision=revision, allow_patterns=patterns, **options))
        if (folder / weights).exists():
            break
        revision = folder.name
    return folder


def _find(source: str, revision: str, cache: Path | None) -> Path | None:
    if cache and cache.is_dir():
        with suppress(LocalEntryNotFoundError, HFValidationError, TomflowError):
            folder = _snapshot(source, revision, cache_dir=cache, local_files_only=True)
            adapter_files(folder, source)
            return folder
    return None
